/* Descriptors: automatic closing, pairs, and waiting. */
#pragma once

#include <gio/gio.h>
#include <stdio.h>

#define VMCTL_NO_DEADLINE G_MAXINT64
#define vmctl_autofd __attribute__ ((cleanup (vmctl_close)))

/* Closes *@fd unless it is -1, and sets it to -1. Leaves errno alone. */
void vmctl_close (int *fd);

int vmctl_dup (int fd);
gboolean vmctl_pipe (int *read_end, int *write_end, GError **error);
gboolean vmctl_socket_pair (int type, int *one, int *other, GError **error);

typedef struct
{
  char text[32];
} VmctlFdPath;

/* A path to the very file that @fd is, even where that is a link. */
VmctlFdPath vmctl_fd_path (int fd);
/* Opens that file anew, with @flags. */
int vmctl_reopen (int fd, int flags);

/* An O_PATH descriptor of the folder at the real path @path; -1 if a link has appeared on the way.
 */
int vmctl_open_real_dir (const char *path);

/* Writes all of @data, even to a non-blocking @fd. Sets errno on failure. */
gboolean vmctl_write_all (int fd, const void *data, gsize size);

/* The monotonic time @seconds from now. */
gint64 vmctl_deadline (gint64 seconds);

/* Fails with TIMED_OUT or CANCELLED. */
gboolean vmctl_wait_readable (int fd, gint64 deadline, GCancellable *cancellable, GError **error);

/* Runs @context until *@done. Fails with TIMED_OUT or CANCELLED. */
gboolean vmctl_run_until (GMainContext *context, const gboolean *done, gint64 deadline,
                          GCancellable *cancellable, GError **error);

/* Calls @func from @context while @fd is ready. End it with vmctl_clear_source(). */
GSource *vmctl_watch_fd (GMainContext *context, int fd, GIOCondition condition,
                         gboolean (*func) (int, GIOCondition, gpointer), gpointer data);
void vmctl_clear_source (GSource **source);

/* Raises the limit on open files to the hard limit. Only helper programs may: the library must not
 * change its caller's limits. */
void vmctl_raise_descriptor_limit (void);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (FILE, fclose)
