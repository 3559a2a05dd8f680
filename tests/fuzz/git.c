/* Git's configuration and index, either of which an earlier guest may have written. Cleaning a
 * configuration must never add a setting to it. */
#include "project/git.h"

#include "base/fd.h"
#include "fuzz.h"

#include <sys/mman.h>

static GPtrArray *
parse (const void *data, size_t size, gboolean as_index)
{
  vmctl_autofd int fd = memfd_create ("fuzz", MFD_CLOEXEC);
  g_autofree char *path = g_strdup_printf ("/proc/self/fd/%d", fd);

  vmctl_write_all (fd, data, size);
  if (as_index)
    vmctl_git_digest_index (fd);
  return vmctl_git_read_config (path);
}

int
LLVMFuzzerTestOneInput (const uint8_t *data, size_t size)
{
  g_autoptr (GPtrArray) settings = parse (data, size, TRUE);
  g_autofree char *clean = settings != NULL ? vmctl_git_clean_config (settings) : NULL;
  g_autoptr (GPtrArray) again = clean != NULL ? parse (clean, strlen (clean), FALSE) : NULL;

  g_assert (again == NULL || again->len <= settings->len);
  return 0;
}
