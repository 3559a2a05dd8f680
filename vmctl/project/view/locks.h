/* Keeps host and guest from using one database at once. The guest's locks and shared memory stay
 * in its own kernel, so the view goes by what the guest has open:
 *
 * - While the guest has a file open to read and write, as every database does, the view holds both
 *   kinds of lock on the host's file. For a SQLite file that is only read, the locks are shared.
 * - If the host has the file locked, vmctl-guest locks it in the guest's kernel too, until the view
 *   has got the host's lock. An open fails with EINTR until then, and databases repeat it.
 * - SQLite's -wal, -shm and -journal files go by the lock of their database.
 *
 * Functions that fail set errno. */
#pragma once

#include "project/view/view.h"

VmctlLocks *vmctl_locks_new (VmctlView *view);

/* Whether the guest may keep @fd, which it has opened with @flags. */
gboolean vmctl_locks_open (VmctlLocks *locks, const VmctlNode *node, int fd, int flags);
void vmctl_locks_close (VmctlLocks *locks, const VmctlNode *node, int fd);

gboolean vmctl_locks_allow_write (VmctlLocks *locks, int fd);

/* Call when a write through @fd has been prepared. Of the bytes at @head, @size go to the file's
 * start. */
void vmctl_locks_note_write (VmctlLocks *locks, const VmctlNode *node, int fd, const char *head,
                             gsize size);

/* Whether the guest may make, remove or overwrite @path. Not if that is part of a SQLite database
 * that the host is using. */
gboolean vmctl_locks_allow_path (VmctlLocks *locks, const char *path);

/* Answers VMCTL_SIGN_LOCKED. */
gboolean vmctl_locks_answer (VmctlLocks *locks, const VmctlNode *node);

/* Becomes readable when a database that the guest has open is opened again. -1 if there is none. */
int vmctl_locks_get_fd (VmctlLocks *locks);

/* Reads that descriptor. Unless @by_host, the view has just worked. */
void vmctl_locks_take_opens (VmctlLocks *locks, gboolean by_host);
