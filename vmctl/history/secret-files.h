/* Keeps the content of secret files out of the patches that are handed on to other people. A mask
 * finds only tokens of known formats, and such a file may hold any password. */
#pragma once

#include "history/inspect.h"
#include "redact/mask.h"

typedef struct VmctlSecretFiles VmctlSecretFiles;

/* Goes by the session's share and by today's project.yaml. Borrows @mask. */
VmctlSecretFiles *vmctl_secret_files_new (const VmctlEvidence *evidence, VmctlMask *mask,
                                          GError **error);
void vmctl_secret_files_free (VmctlSecretFiles *self);

/* Gives what may be shown of @patch, which is that of @change, once it is masked. That is all of
 * it, or for a mixed file all but the tokens. NULL if nothing may be shown. */
char *vmctl_secret_files_censor (VmctlSecretFiles *self, const VmctlChange *change,
                                 const char *patch, gboolean on_disk);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (VmctlSecretFiles, vmctl_secret_files_free)
