/* Serves a project to a VM: the view in one jail, and virtiofsd, which sees only the view, in
 * another. */
#pragma once

#include "base/jail.h"

/* Inside the jails. */
#define VMCTL_SHARE_PROJECT "/project"
#define VMCTL_SHARE_MOUNT_POINT "/view"
#define VMCTL_SHARE_HANDOVER_FD VMCTL_JAIL_FIRST_FD
#define VMCTL_SHARE_LISTENER_FD (VMCTL_JAIL_FIRST_FD + 1)

/* @project is a real path. virtiofsd waits for QEMU on the listening socket @listener. Adds both
 * jails to @jails. */
gboolean vmctl_share_start (const char *project, int listener, GPtrArray *jails,
                            GCancellable *cancellable, GError **error);

/* Serves @folder, and greets virtiofsd as QEMU would. */
gboolean vmctl_share_try (const char *folder, GCancellable *cancellable, GError **error);

/* Its path. *@is_old_kind tells QEMU's former one, in C, from its successor in Rust. */
const char *vmctl_share_find_virtiofsd (gboolean *is_old_kind, GError **error);
