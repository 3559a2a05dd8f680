/* Takes the digests of a session's files: for its seal, and again to verify them. */
#pragma once

#include "evidence/seal.h"
#include "history/record.h"

/* Call it once nothing writes in @dir any more, and @record has its end. Logs that end, ends @log
 * with the seal, and saves @record with the time and the seal's digest. */
gboolean vmctl_session_seal (const char *dir, VmctlLog *log, VmctlRecord *record, GError **error);

/* For a session that has ended. A check that fails is no error. */
VmctlVerification *vmctl_session_verify (const VmctlSealed *sealed, GCancellable *cancellable,
                                         GError **error);
