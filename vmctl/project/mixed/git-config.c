/* Git's configuration as a mixed file. */
#include "project/git/config.h"
#include "project/mixed/mixed.h"

static GBytes *
clean (GBytes *hosts)
{
  g_autoptr (GPtrArray) settings = vmctl_git_parse_config (hosts);
  char *text = settings != NULL ? vmctl_git_clean_config (settings) : g_strdup ("");

  return g_bytes_new_take (text, strlen (text));
}

static gboolean
merge (const VmctlMixedChange *change, GBytes **merged)
{
  return FALSE;
}

static gboolean
same (GBytes *a, GBytes *b)
{
  return g_bytes_equal (a, b);
}

const VmctlMixedFormat vmctl_mixed_git_config = { clean, merge, same };
