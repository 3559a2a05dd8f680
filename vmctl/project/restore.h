/* Takes a session's changes out of its project, or puts them in, and gives back the versions that
 * doing so has replaced. @dir is the session's folder. */
#pragma once

#include "model/journal.h"

#include <gio/gio.h>

/* Fills in only the lists of the result. */
VmctlRestoreResult *vmctl_changes_restore (const char *dir, const VmctlShare *share,
                                           const VmctlRestoreRequest *request,
                                           GCancellable *cancellable, GError **error);

/* The same for an apply while the session runs. Its view does the work, through the journal. */
VmctlRestoreResult *vmctl_changes_apply_running (const char *dir, const VmctlShare *share,
                                                 const VmctlRestoreRequest *request,
                                                 GCancellable *cancellable, GError **error);

/* Adds a conflict to @result that says that @damage keeps it from being whole. */
void vmctl_changes_add_damage (VmctlRestoreResult *result, const char *damage);

/* The VmctlSavedVersions. Also writes them into @folder, unless that is NULL. */
GPtrArray *vmctl_changes_versions (const char *dir, const VmctlShare *share, const char *folder,
                                   GCancellable *cancellable, GError **error);
