/* Decides whether a file is hidden: by the rules for its path, by what it holds, and by whether
 * git has just that, which the guest could then read anyway. */
#pragma once

#include "project/git/tracked.h"
#include "project/journal/state.h"
#include "project/rules.h"

/* What a review's copy holds in place of a hidden file. It counts as a key of every kind. */
#define VMCTL_HIDING_PLACEHOLDER "vmctl left out a PRIVATE KEY or another secret here.\n"

/* Later sessions don't recognize a larger file as a guest's own; see VmctlOwnFile. */
#define VMCTL_HIDING_LARGEST_OWN (4 << 20)

typedef struct VmctlHiding VmctlHiding;

/* Borrows both. If @tracked is NULL, no file counts as tracked. */
VmctlHiding *vmctl_hiding_new (const VmctlShare *share, VmctlTracked *tracked);
void vmctl_hiding_free (VmctlHiding *hiding);

/* Which one of the reasons in @secrecy holds for the file at @path, or VMCTL_SHOWN. The file is
 * @name in the folder @dir or, with NULL for @name, the descriptor @dir itself. */
VmctlSecrecy vmctl_hiding_decide (VmctlHiding *hiding, VmctlSecrecy secrecy, const char *path,
                                  const VmctlState *file, int dir, const char *name);

/* Whether the file, given as above, is small and holds a private key. */
gboolean vmctl_hiding_finds_key (VmctlHiding *hiding, const VmctlState *file, int dir,
                                 const char *name);

/* Compiles one of the key formats of share/project.yaml. */
GRegex *vmctl_hiding_compile_format (const char *format, GRegexCompileFlags flags, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (VmctlHiding, vmctl_hiding_free)
