/* Signs: file operations that change nothing, by which vmctl's own programs speak to the view,
 * since virtiofs carries nothing else. Any process of the guest can give a sign, and affects only
 * what the guest itself sees. Uses libc alone. */
#pragma once

#include <fcntl.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/stat.h>

/* These signs set a file's modification time, and nothing else. The seconds tell them apart. */
typedef enum
{
  VMCTL_SIGN_NONE,
  /* Succeeds, so that the guest's kernel tells the file's watchers. */
  VMCTL_SIGN_NUDGE,
  /* vmctl-guest has locked the file in the host's name. Fails with EBUSY while that is needed. */
  VMCTL_SIGN_LOCKED,
  /* From virtiofsd's jail: another user of the guest makes a file, or is given one. */
  VMCTL_SIGN_OTHER_USER,
} VmctlSign;

#define VMCTL_SIGN_NANOSECONDS 0x766d63

/* @dir and @path are as for utimensat(). With NULL for @path, the file is @dir itself. */
static inline int
vmctl_sign_give (int dir, const char *path, VmctlSign sign)
{
  const struct timespec times[] = { { .tv_nsec = UTIME_OMIT }, { sign, VMCTL_SIGN_NANOSECONDS } };

  return path != NULL ? utimensat (dir, path, times, AT_SYMLINK_NOFOLLOW) : futimens (dir, times);
}

/* The guest's kernel takes a file that is opened with these flags to be open for writing. The view
 * opens the host's file only for reading. */
#define VMCTL_SIGN_OPEN_FLAGS (O_WRONLY | O_APPEND | O_NONBLOCK | O_DSYNC)

/* Names at the view's top, by which vmctl-guest replays what the host did; see view/replay.h. Each
 * goes on with vmctl_sign_hash() of a path of the view in hexadecimal, a dash, and any text. */
#define VMCTL_SIGN_MADE ".made-"
#define VMCTL_SIGN_KNOWN ".known-"
#define VMCTL_SIGN_GONE ".gone-"

static inline uint64_t
vmctl_sign_hash (const char *path)
{
  uint64_t hash = UINT64_C (0xcbf29ce484222325);

  for (; *path != '\0'; path++)
    hash = (hash ^ (unsigned char) *path) * UINT64_C (0x100000001b3);
  return hash;
}
