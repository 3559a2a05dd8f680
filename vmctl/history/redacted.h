/* A redacted copy of a session: a folder with its masked record and log, its diff in place of the
 * journal and the disks, its signed seal, and a signed manifest of them all. */
#pragma once

#include "history/inspect.h"
#include "redact/mask.h"

#define VMCTL_REDACTED_MANIFEST "manifest.json"
#define VMCTL_REDACTED_DIFF "changes.json"
#define VMCTL_REDACTED_TYPE "redacted-export"

/* redacted-write.c: fills the empty folder @dir. @signing is the user's own store, for the key. */
gboolean vmctl_redacted_write (VmctlEvidence *evidence, VmctlStore *signing, const char *dir,
                               GCancellable *cancellable, GError **error);

typedef enum
{
  VMCTL_FOR_REPORT,
  /* Each patch is then either exact, or one that no tool applies. Patches that can't be searched
   * for secrets, or that there is no room for, give way to a note. */
  VMCTL_FOR_EXPORT,
} VmctlRedactionUse;

/* redacted-patch.c: masks @diff, which is of @evidence, for other people to read. A note stands for
 * the patch of a secret file. */
gboolean vmctl_redact_diff (const VmctlEvidence *evidence, VmctlMask *mask, VmctlRedactionUse use,
                            VmctlDiff *diff, GError **error);

/* redacted-read.c: a copy may come from anyone. Sets *@diff if @record is of one. */
gboolean vmctl_redacted_load (const VmctlRecord *record, VmctlDiff **diff, GError **error);
/* Fails if the copy in @dir would take too much memory to read. */
gboolean vmctl_redacted_check_size (const char *dir, GError **error);
/* As vmctl_session_verify(). */
VmctlVerification *vmctl_redacted_verify (const VmctlSealed *sealed, GCancellable *cancellable,
                                          GError **error);
/* Fails if @evidence is a redacted copy, and says that such a copy has no @part. */
gboolean vmctl_redacted_refuse (const VmctlEvidence *evidence, const char *part, GError **error);
