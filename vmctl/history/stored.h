/* Ties a session's record, share and request together, and finds out whether they can be trusted.
 * Each file has a check of its own, and the record holds the checks of the other two. */
#pragma once

#include "history/record.h"
#include "model/share.h"

/* Copies into @start the checks of the saved @share and @request, either of which may be NULL, and
 * the share's repository. */
void vmctl_session_tie_files (VmctlSessionStart *start, const VmctlShare *share,
                              const VmctlStoredRequest *request);

/* Sets the salt and the check of @request. */
gboolean vmctl_session_save_request (const char *dir, VmctlStoredRequest *request, GError **error);
/* Fails with NOT_FOUND only for a session that never had a request. */
VmctlStoredRequest *vmctl_session_load_request (const VmctlRecord *record, GError **error);

/* Fails unless the record and the share are intact. Reads nothing else. */
gboolean vmctl_session_check_files (const VmctlRecord *record, GError **error);

/* The same, before the journal is read. A journal of 0.1.0 has no checks of its own, and is
 * compared with the seal. */
gboolean vmctl_session_check_stored (const VmctlRecord *record, GError **error);

/* As vmctl_session_check_stored(), but fails only if an undo, a redo or an apply must refuse. If
 * they may go on from what is intact, sets *@damage to what is not. */
gboolean vmctl_session_check_restorable (const VmctlRecord *record, GError **damage,
                                         GError **error);
