/* The rules of share/project.yaml, --hide and --unhide, as functions of a path. They go by no
 * letter's case, since the host's file system may not. */
#pragma once

#include <json-glib/json-glib.h>

/* What makes a file that may be a key into one. */
#define VMCTL_KEY_MARK "PRIVATE KEY"

typedef enum
{
  VMCTL_SHOWN,
  VMCTL_HIDDEN_IF_KEY,
  VMCTL_HIDDEN,
} VmctlSecrecy;

typedef struct VmctlRules VmctlRules;

/* From the lists in a share's plan. */
VmctlRules *vmctl_rules_new (JsonObject *plan);
void vmctl_rules_free (VmctlRules *rules);

/* One spelling for all those that a file system could take for the same. */
char *vmctl_fold_path (const char *path);

/* Whether @path is @folder, or lies below it. */
gboolean vmctl_path_within (const char *path, const char *folder);

/* @path is one of the view's, so its first name is that of a shared folder. */
VmctlSecrecy vmctl_rules_secrecy (VmctlRules *rules, const char *path, gboolean is_folder);

/* The same, with a look into the file @name in @dir where that decides. */
gboolean vmctl_rules_hide (VmctlRules *rules, const char *path, guint32 mode, int dir,
                           const char *name);

/* Whether the guest may write @path, which starts at a repository's own folder. */
gboolean vmctl_rules_git_writable (VmctlRules *rules, const char *path);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (VmctlRules, vmctl_rules_free)
