/* Serves folders to a VM: the view in one jail, and virtiofsd, which sees only the view, in
 * another. */
#pragma once

#include "ipc/wire.h"
#include "model/share.h"
#include "sandbox/jail.h"

/* Keeps @share and an empty journal in the session's @dir, and makes a review's copy. */
gboolean vmctl_share_prepare (VmctlShare *share, const char *dir, GCancellable *cancellable,
                              GError **error);

/* A view that is mounted for virtiofsd, and has no folders yet. */
typedef struct VmctlVacancy VmctlVacancy;

/* Starts virtiofsd, which waits for QEMU on the listening socket @listener, and adds its jail to
 * @jails. Free the result before those: virtiofsd can't end while it waits for the view. */
VmctlVacancy *vmctl_vacancy_new (int listener, GPtrArray *jails, GCancellable *cancellable,
                                 GError **error);
void vmctl_vacancy_free (VmctlVacancy *vacancy);

/* Replaces @vacancy, which this frees, with the view of @share, and adds the view's jail to @jails.
 * The view writes its reports into the pipe @reports. */
gboolean vmctl_share_start (const VmctlShare *share, const char *dir, int reports,
                            VmctlVacancy *vacancy, GPtrArray *jails, GCancellable *cancellable,
                            GError **error);

/* Starts the view alone in the new jail @view, to serve the mounted FUSE descriptor @fuse. */
gboolean vmctl_share_start_view (const VmctlShare *share, const char *dir, int reports,
                                 VmctlJail *view, int fuse, GError **error);

/* The fields of the guest's "share" call. */
void vmctl_share_describe_mounts (const VmctlShare *share, VmctlBuffer *fields);

/* QEMU's own virtiofsd, which is used only if the one in Rust is not installed. */
#define VMCTL_OLD_VIRTIOFSD "/usr/lib/qemu/virtiofsd"
const char *vmctl_share_find_virtiofsd (GError **error);

/* For the jails of both the view and vmctl-journal. */

/* Gives @jail the share and the journal. */
gboolean vmctl_share_furnish (VmctlJail *jail, const char *dir, const VmctlShare *share,
                              gboolean writable, GError **error);

/* Gives @jail the folder @fd as @top/@area. */
void vmctl_share_bind (VmctlJail *jail, int fd, const char *top, const char *area,
                       gboolean writable);

/* Gives @jail the folder of the guest's own versions, if the session's @dir has one. */
gboolean vmctl_share_bind_held (VmctlJail *jail, const char *dir, gboolean writable);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (VmctlVacancy, vmctl_vacancy_free)
