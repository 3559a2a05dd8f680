/* Preloaded into QEMU's virtiofsd. When the guest creates a file that the host has made since the
 * guest's lookup, that program opens the host's file with O_CREAT and no mode. glibc's fortified
 * openat() aborts on that, which would end the session. */
#include <fcntl.h>

/* Replaces the function that a fortified openat() with no mode is compiled to. */
int open_existing (int dir, const char *path, int flags) __asm__("__openat64_2");

int
open_existing (int dir, const char *path, int flags)
{
  return openat (dir, path, flags & ~O_CREAT, 0);
}
