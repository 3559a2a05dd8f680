/* What a session's seal holds: writing it at the session's end, and measuring it again. */
#pragma once

#include "evidence/log.h"
#include "evidence/seal.h"

/* Once nothing writes in @dir any more: logs @end and adds its members to @record, ends @log with
 * the seal, and saves @record with the seal's "digest". */
gboolean vmctl_session_seal (const char *dir, VmctlLog *log, JsonObject *record, JsonObject *end,
                             GError **error);

/* As vmctl_seal_verify(), for the ended session in @dir. Its files give the "log" and the
 * "measured" of @sealed. */
JsonObject *vmctl_session_verify (const char *dir, VmctlSealed sealed, GCancellable *cancellable,
                                  GError **error);
