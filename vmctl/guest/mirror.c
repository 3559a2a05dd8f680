/* Repeats in the guest's kernel what the host does to shared files. */
#include "guest/mirror.h"

#include "ipc/signs.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#define ASK_MICROSECONDS 20000
#define LOCK_ATTEMPTS 100
#define REMOVAL_ATTEMPTS 15

/* Has the kernel fetch the attributes anew, and drop the cached content if that has changed. Gives
 * the mode, or 0. */
static mode_t
look_again (const char *file)
{
  struct statx status;

  return statx (AT_FDCWD, file, AT_SYMLINK_NOFOLLOW | AT_STATX_FORCE_SYNC, STATX_BASIC_STATS,
                &status)
                 == 0
             ? status.stx_mode
             : 0;
}

/* Each name is new, so that the kernel remembers nothing under it. */
static void
name_sign (char *sign, const char *view, const char *kind, const char *path)
{
  static unsigned serial;

  snprintf (sign, PATH_MAX, "%s/%s%" PRIx64 "-%u", view, kind, vmctl_sign_hash (path), serial++);
}

/* Tells the watchers if the host has removed @file, the view's @path. Gives whether it did. */
static bool
mirror_removal (const char *view, const char *path, const char *file)
{
  char sign[PATH_MAX];

  /* An attempt fails if a process of the guest comes across the file meanwhile. */
  for (int attempt = 0; attempt < REMOVAL_ATTEMPTS; attempt++)
    {
      name_sign (sign, view, VMCTL_SIGN_KNOWN, path);

      int outcome = renameat2 (AT_FDCWD, sign, AT_FDCWD, file, RENAME_NOREPLACE) < 0 ? errno : 0;

      if (outcome != EEXIST && outcome != EAGAIN)
        return false;
      name_sign (sign, view, VMCTL_SIGN_GONE, path);
      if (outcome == EEXIST && rename (file, sign) == 0)
        {
          /* The kernel then finds no such name, and lets go of the file. */
          look_again (sign);
          return true;
        }
      usleep (ASK_MICROSECONDS);
    }
  return false;
}

void
mirror_change (const char *view, const char *path)
{
  char file[2 * PATH_MAX];
  char sign[PATH_MAX];

  snprintf (file, sizeof file, "%s/%s", view, path);

  bool was_removed = mirror_removal (view, path, file);

  name_sign (sign, view, VMCTL_SIGN_MADE, path);
  /* To look for another such name ends a replay whose rename has not reached the view. */
  if (rename (sign, file) == 0 || errno != ENODATA)
    {
      name_sign (sign, view, VMCTL_SIGN_GONE, "");
      (void) access (sign, F_OK);
    }

  mode_t mode = look_again (file);

  if (mode == 0 && was_removed)
    return;
  if (mode == 0)
    *strrchr (file, '/') = '\0';
  vmctl_sign_give (AT_FDCWD, file, VMCTL_SIGN_NUDGE);

  /* Some watchers wait for the writer to close the file. A program could not be run meanwhile. */
  int fd = S_ISREG (mode) && !(mode & S_IXUSR)
               ? open (file, VMCTL_SIGN_OPEN_FLAGS | O_NOFOLLOW | O_CLOEXEC)
               : -1;

  if (fd >= 0)
    close (fd);
}

static bool
lock (int fd)
{
  struct flock whole = { .l_type = F_WRLCK };

  /* An earlier child may be about to let go. */
  for (int attempt = 0; attempt < LOCK_ATTEMPTS; attempt++)
    {
      if (fcntl (fd, F_OFD_SETLK, &whole) == 0 && flock (fd, LOCK_EX | LOCK_NB) == 0)
        return true;
      usleep (ASK_MICROSECONDS);
    }
  return false;
}

void
mirror_lock (const char *view, const char *path)
{
  char file[2 * PATH_MAX];

  snprintf (file, sizeof file, "%s/%s", view, path);
  if (fork () != 0)
    return;
  /* The streams of commands must end when the parent closes them. */
  closefrom (0);

  int fd = open (file, VMCTL_SIGN_OPEN_FLAGS | O_NOFOLLOW | O_CLOEXEC);

  if (fd < 0 || !lock (fd))
    _exit (1);
  while (vmctl_sign_give (fd, NULL, VMCTL_SIGN_LOCKED) < 0 && errno == EBUSY)
    usleep (ASK_MICROSECONDS);
  /* What was read while the host had the file is stale, and an open drops it. */
  snprintf (file, sizeof file, "/proc/self/fd/%d", fd);
  _exit (open (file, VMCTL_SIGN_OPEN_FLAGS | O_CLOEXEC) < 0);
}
