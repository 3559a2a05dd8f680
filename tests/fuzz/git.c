/* The reading and cleaning of a git configuration, which a guest may have written. The cleaned file
 * can be read again, and no name or value adds a setting to it. */
#include "project/git/config.h"

#include "fuzz.h"

int
LLVMFuzzerTestOneInput (const uint8_t *data, size_t size)
{
  g_autoptr (GBytes) given = g_bytes_new_static (data, size);
  g_autoptr (GPtrArray) settings = vmctl_git_parse_config (given);

  if (settings == NULL)
    return 0;

  g_autofree char *text = vmctl_git_clean_config (settings);
  g_autoptr (GBytes) clean = g_bytes_new_static (text, strlen (text));
  g_autoptr (GPtrArray) again = vmctl_git_parse_config (clean);

  g_assert (again != NULL && again->len <= settings->len);
  return 0;
}
