/* Gives a restored guest its own clock, entropy, machine-id and host name. */
#include "guest/guest.h"
#include "guest/inside.h"
#include "guest/sysfs.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/random.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#define MAX_SEED 128
#define MAX_LAG_MICROSECONDS 30000000

bool
identity_set_clock (Call *call)
{
  int64_t microseconds = vmctl_fields_number (call->fields, "time");
  struct timespec now = { .tv_sec = microseconds / 1000000,
                          .tv_nsec = microseconds % 1000000 * 1000 };

  return clock_settime (CLOCK_REALTIME, &now) == 0 || call_fail (call, "can't set the clock");
}

/* A clock that is far behind has been set so on purpose. */
bool
identity_catch_up (Call *call)
{
  struct timespec now;

  clock_gettime (CLOCK_REALTIME, &now);

  int64_t lag =
      vmctl_fields_number (call->fields, "time") - now.tv_sec * 1000000 - now.tv_nsec / 1000;

  return lag <= 0 || lag > MAX_LAG_MICROSECONDS || identity_set_clock (call);
}

static bool
reseed (Call *call, const char *seed)
{
  union
  {
    struct rand_pool_info pool;
    char space[sizeof (struct rand_pool_info) + MAX_SEED];
  } entropy;
  size_t size = strnlen (seed, MAX_SEED);
  int fd = open ("/dev/urandom", O_WRONLY | O_CLOEXEC);

  /* Each hexadecimal digit brings four bits. */
  entropy.pool.entropy_count = (int) size * 4;
  entropy.pool.buf_size = (int) size;
  memcpy (entropy.space + sizeof entropy.pool, seed, size);

  bool done = (ioctl (fd, RNDADDENTROPY, &entropy) == 0 && ioctl (fd, RNDRESEEDCRNG) == 0)
              || call_fail (call, "can't add entropy");

  close (fd);
  return done;
}

/* sudo looks the host name up, so /etc/hosts must have it. */
static bool
take_name (const char *name)
{
  FILE *hosts = fopen ("/etc/hosts", "ae");

  if (hosts != NULL)
    {
      fprintf (hosts, "127.0.1.1 %s\n", name);
      fclose (hosts);
    }
  return sethostname (name, strlen (name)) == 0 && write_text ("/etc/hostname", "%s\n", name);
}

bool
identity_set_name (Call *call)
{
  const char *name = vmctl_fields_get (call->fields, "host-name");

  if (name == NULL || !take_name (name))
    return call_fail (call, "can't set the host name");
  /* A container that has these files read-only does without them. */
  if (inside_visit (VMCTL_CONTAINER_MAIN, CLONE_NEWNS | CLONE_NEWUTS))
    {
      take_name (name);
      inside_leave (CLONE_NEWNS | CLONE_NEWUTS);
    }
  return true;
}

bool
identity_make_unique (Call *call)
{
  const char *seed = vmctl_fields_get (call->fields, "seed");
  const char *machine_id = vmctl_fields_get (call->fields, "machine-id");

  errno = EINVAL;
  if (seed == NULL || machine_id == NULL)
    return call_fail (call, "can't set the identity");
  return identity_set_clock (call) && reseed (call, seed)
         && (write_text ("/etc/machine-id", "%s\n", machine_id)
             || call_fail (call, "can't set the machine-id"));
}
