/* The cleaning of a git configuration, which an earlier guest may have written. libgit2 has parsed
 * it by then. No name or value may add a line to the copy. */
#include "project/git/config.h"

#include "fuzz.h"

int
LLVMFuzzerTestOneInput (const uint8_t *data, size_t size)
{
  g_autofree char *value = g_strndup (size > 0 ? (const char *) data : "", size);
  g_autofree char *name = g_strconcat ("url.", value, ".insteadof", NULL);
  g_autoptr (GPtrArray) settings = g_ptr_array_new ();
  VmctlGitSetting setting = { name, value };
  guint lines = 0;

  g_ptr_array_add (settings, &setting);

  g_autofree char *clean = vmctl_git_clean_config (settings);

  for (const char *c = clean; *c != '\0'; c++)
    lines += *c == '\n' ? 1 : 0;
  g_assert (lines == 2);
  return 0;
}
