/* Undo, redo and apply for a kept session, and keeping them apart from running ones. */
#pragma once

#include "history/record.h"
#include "model/journal.h"

/* Of @wanted, only the verb, the flags, the digests and the paths count. The paths are as a
 * user gives them, and may be NULL. */
VmctlRestoreResult *vmctl_session_restore (VmctlStore *store, const VmctlRecord *record,
                                           const VmctlRestoreRequest *wanted,
                                           GCancellable *cancellable, GError **error);

/* Notes that the user has seen the held changes at @paths, which are as above, and left them. */
gboolean vmctl_session_decline (VmctlStore *store, const VmctlRecord *record,
                                const char *const *paths, GCancellable *cancellable,
                                GError **error);

/* Lists the versions that restoring has replaced, and writes them into @folder, if given. */
VmctlVersionList *vmctl_session_versions (VmctlStore *store, const VmctlRecord *record,
                                          const char *folder, GCancellable *cancellable,
                                          GError **error);

/* The lock that an undo holds alone, and that a starting session waits for. There is one for all
 * projects, since they can lie in each other. Gives a descriptor, or -1. */
int vmctl_session_lock_project (VmctlStore *store, gboolean shared, GCancellable *cancellable,
                                GError **error);

/* Gives the notices of a start with @share. @parent is the id of the session that it resumes, or
 * NULL. */
void vmctl_session_announce_share (VmctlStore *store, const VmctlShare *share, const char *parent);
