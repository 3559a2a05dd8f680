/* Ties a session's record, plan and request together, and finds out whether they can be trusted.
 * Each file has a check of its own, and the record holds the checks of the other two. */
#pragma once

#include "store/store.h"

/* In the record, and so in the log's first entry. Null if there is no such file. A record of 0.1.0
 * has neither member. */
#define VMCTL_RECORD_PLAN_CHECK "plan_check"
#define VMCTL_RECORD_REQUEST_CHECK "request_check"

/* Notes in @record the checks of the saved @plan and @request, and the plan's repository. Either
 * may be NULL. */
void vmctl_session_tie_files (JsonObject *record, JsonObject *plan, JsonObject *request);

gboolean vmctl_session_save_request (const char *dir, JsonObject *request, GError **error);
/* Fails with NOT_FOUND only for a session that never had one. */
JsonObject *vmctl_session_load_request (const char *dir, JsonObject *record, GError **error);

/* Fails unless the record and the plan are intact. Reads nothing else. */
gboolean vmctl_session_check_files (const char *dir, JsonObject *record, GError **error);

/* The same, before the journal is read. A journal of 0.1.0 has no checks of its own, and is
 * compared with the seal. */
gboolean vmctl_session_check_stored (const char *dir, JsonObject *record, GError **error);

/* As vmctl_session_check_stored(), but fails only if an undo, a redo or an apply must refuse. If
 * one may go on from what is intact, sets *@damage to a line that names what is not. */
gboolean vmctl_session_check_restorable (const char *dir, JsonObject *record, char **damage,
                                         GError **error);
