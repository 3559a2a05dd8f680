/* The one builder of bubblewrap jails. A new jail has its own namespaces, no network, no
 * capabilities, a seccomp filter, an empty environment, and no files but a read-only /usr. */
#pragma once

#include <gio/gio.h>
#include <json-glib/json-glib.h>

/* The id of the host's user inside every jail. The guest's user has the same id. */
#define VMCTL_JAIL_ID 1000

/* The first descriptor that vmctl_jail_pass_fd() hands over; the others follow it. */
#define VMCTL_JAIL_FIRST_FD 3

typedef struct VmctlJail VmctlJail;

/* @label names the jail in errors. */
VmctlJail *vmctl_jail_new (const char *label);
/* Ends every process inside, and waits until they are gone. */
void vmctl_jail_free (VmctlJail *jail);

/* Adds options of bubblewrap's. */
void vmctl_jail_add (VmctlJail *jail, ...) G_GNUC_NULL_TERMINATED;
/* Adds a process 1 that collects orphans, for a program that waits for daemons that it started.
 * Without it the program is process 1, which leaves no zombie on the host. */
void vmctl_jail_add_reaper (VmctlJail *jail);
/* Gives the jail every capability, though only in its own user namespace, and lets it mount. */
void vmctl_jail_allow_mounts (VmctlJail *jail);

/* Makes the open folder @fd writable at @path inside. Unlike a path, a descriptor can't be made to
 * lead elsewhere by a guest that can write a folder above. */
void vmctl_jail_bind_fd (VmctlJail *jail, int fd, const char *path);
/* Makes a read-only file at @path inside. @size may be -1 for a string. */
void vmctl_jail_add_file (VmctlJail *jail, const char *path, const void *content, gssize size);
/* These take a copy of @fd. */
void vmctl_jail_pass_fd (VmctlJail *jail, int fd);
void vmctl_jail_set_stdin (VmctlJail *jail, int fd);
void vmctl_jail_set_stdout (VmctlJail *jail, int fd);

/* A program named "vmctl-..." is one of vmctl's helpers. The jail dies with the calling thread. */
gboolean vmctl_jail_start (VmctlJail *jail, const char *const *argv, GError **error);

/* Ends every process inside, and doesn't wait. */
void vmctl_jail_kill (VmctlJail *jail);

/* Adds a digest to @facts for each aspect of the jail's confinement. FALSE if the jail has been
 * stopped. */
gboolean vmctl_jail_describe (VmctlJail *jail, GHashTable *facts);

/* Becomes readable when the jail has ended. */
int vmctl_jail_get_exit_fd (VmctlJail *jail);
/* Fails unless the program ends with status 0. */
gboolean vmctl_jail_wait (VmctlJail *jail, gint64 deadline, GCancellable *cancellable,
                          GError **error);
/* Sets an error that says the jail has failed, with what it printed. Returns FALSE. */
gboolean vmctl_jail_fail (VmctlJail *jail, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (VmctlJail, vmctl_jail_free)
