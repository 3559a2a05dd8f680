/* Takes the digests of a session's files: for its signed seal, and again to verify them. */
#pragma once

#include "evidence/seal.h"
#include "history/record.h"

/* In a session's folder: the log's last line without its newline, as it was signed. */
#define VMCTL_SESSION_SEAL "seal.json"
#define VMCTL_SEAL_MAX_SIZE 65536

/* Call it once nothing writes in @dir any more, and @record has its end. Logs that end, ends @log
 * with the seal, signs the seal, and saves @record with the time and the seal's digest. A key that
 * can't sign is a warning in @record, and no error. @agent is as for vmctl_sign(). */
gboolean vmctl_session_seal (VmctlStore *store, const char *dir, VmctlLog *log, VmctlRecord *record,
                             const char *agent, GError **error);

/* The fingerprint of the key that the signed seal in @dir names as its signer's. NULL if it names
 * none, or does not have the @digest. */
char *vmctl_session_find_seal_key (const char *dir, const char *digest);

/* For a session that has ended. A check that fails is no error. */
VmctlVerification *vmctl_session_verify (const VmctlSealed *sealed, GCancellable *cancellable,
                                         GError **error);
/* The part of that which checks who signed the seal that has the digest in @result. */
gboolean vmctl_session_check_signer (const VmctlSealed *sealed, VmctlVerification *result,
                                     GCancellable *cancellable, GError **error);
