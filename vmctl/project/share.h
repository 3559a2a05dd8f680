/* Serves folders to a VM: the view in one jail, and virtiofsd, which sees only the view, in
 * another. */
#pragma once

#include "ipc/wire.h"
#include "model/share.h"
#include "sandbox/jail.h"

#include <json-glib/json-glib.h>

/* Keeps the plan and an empty journal in the session's folder, and makes a review's copy. */
gboolean vmctl_share_prepare (const VmctlShare *share, GCancellable *cancellable, GError **error);

/* A view that is mounted for virtiofsd, and has no folders yet. */
typedef struct VmctlVacancy VmctlVacancy;

/* Starts virtiofsd, which waits for QEMU on the listening socket @listener, and adds its jail to
 * @jails. Free the result before those: virtiofsd can't end while it waits for the view. */
VmctlVacancy *vmctl_vacancy_new (int listener, GPtrArray *jails, GCancellable *cancellable,
                                 GError **error);
void vmctl_vacancy_free (VmctlVacancy *vacancy);

/* Has the view of @share take the place of @vacancy, which it frees. Adds its jail to @jails. */
gboolean vmctl_share_start (const VmctlShare *share, VmctlVacancy *vacancy, GPtrArray *jails,
                            GCancellable *cancellable, GError **error);

/* Starts the view alone in the new jail @view, to serve the mounted FUSE descriptor @fuse. */
gboolean vmctl_share_start_view (const VmctlShare *share, VmctlJail *view, int fuse,
                                 GError **error);

/* The fields of the guest's "share" call. */
void vmctl_share_describe_mounts (JsonObject *plan, VmctlBuffer *fields);

/* Serves an empty view, with its journal in @dir, and greets virtiofsd as QEMU would. */
gboolean vmctl_share_try (const char *dir, GCancellable *cancellable, GError **error);

/* Its path. *@is_old_kind tells QEMU's former one, in C, from its successor in Rust. */
const char *vmctl_share_find_virtiofsd (gboolean *is_old_kind, GError **error);

/* For the jails of both the view and vmctl-journal. */

/* Gives @jail the plan and the journal. */
gboolean vmctl_share_furnish (VmctlJail *jail, const char *dir, JsonObject *plan, gboolean writable,
                              GError **error);

/* What the guest works on for @folder: itself, or a review's copy. -1 if that is gone. */
int vmctl_share_open_work (const char *dir, JsonObject *plan, JsonObject *folder);

void vmctl_share_bind (VmctlJail *jail, int fd, const char *top, const char *area,
                       gboolean writable);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (VmctlVacancy, vmctl_vacancy_free)
