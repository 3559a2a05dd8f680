/* The rules of share/project.yaml, --hide, --hold and their opposites, as functions of a path.
 * They ignore case, since the host's file system may. */
#pragma once

#include "model/share.h"

/* The reasons for which a path may be hidden, as bits. VMCTL_HIDDEN never comes with another. */
typedef enum
{
  VMCTL_SHOWN = 0,
  VMCTL_HIDDEN = 1 << 0,
  VMCTL_HIDDEN_IF_MARKED = 1 << 1,  /* Named like a key; hidden if it says "PRIVATE KEY". */
  VMCTL_HIDDEN_CREDENTIAL = 1 << 2, /* A tool's credentials. */
  VMCTL_HIDDEN_IF_KEY = 1 << 3,     /* Hidden if it holds a key. */
} VmctlSecrecy;

#define VMCTL_UNLESS_TRACKED (VMCTL_HIDDEN_CREDENTIAL | VMCTL_HIDDEN_IF_KEY)
#define VMCTL_HIDDEN_BY_NAME (VMCTL_HIDDEN | VMCTL_HIDDEN_CREDENTIAL)

typedef struct VmctlRules VmctlRules;

VmctlRules *vmctl_rules_new (const VmctlShare *share);
void vmctl_rules_free (VmctlRules *rules);

/* One spelling for all those that a file system could take for the same. */
char *vmctl_fold_path (const char *path);

/* The same, for the last name in @path. */
char *vmctl_fold_name (const char *path);

/* Whether @path is @folder, or lies below it. */
gboolean vmctl_path_within (const char *path, const char *folder);

/* Cuts the last name off @path. FALSE if it has no slash. */
gboolean vmctl_path_go_up (char *path);

/* @path is one of the view's, so its first name is that of a shared folder. */
VmctlSecrecy vmctl_rules_secrecy (VmctlRules *rules, const char *path, gboolean is_folder);

/* Whether a file at the view's @path may mix settings with tokens, which the guest must not see. */
gboolean vmctl_rules_is_mixed (VmctlRules *rules, const char *path);

/* Whether the view's @path lies among what a package manager has installed. */
gboolean vmctl_rules_is_dependency (VmctlRules *rules, const char *path);

/* Whether --hold, and --unhold, cover a path of the view's after vmctl_fold_path(). */
gboolean vmctl_rules_is_held (VmctlRules *rules, const char *folded);
gboolean vmctl_rules_is_unheld (VmctlRules *rules, const char *folded);

/* The lists for git's own files. The paths start at a repository's own folder. */
gboolean vmctl_rules_git_writable (VmctlRules *rules, const char *path);
gboolean vmctl_rules_git_obeyed (VmctlRules *rules, const char *folded);
gboolean vmctl_rules_git_inert (VmctlRules *rules, const char *path);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (VmctlRules, vmctl_rules_free)
