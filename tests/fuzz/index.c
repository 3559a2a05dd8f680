/* Git's index, which a guest may have written. The input is also its shared part. */
#include "project/git/index.h"

#include "fuzz.h"

static GBytes *
read_same (const char *name, gpointer bytes)
{
  g_assert (strchr (name, '/') == NULL);
  return g_bytes_ref (bytes);
}

int
LLVMFuzzerTestOneInput (const uint8_t *data, size_t size)
{
  g_autoptr (GBytes) bytes = g_bytes_new (data, size);
  g_autoptr (GPtrArray) paths = vmctl_git_index_list (bytes, read_same, bytes);

  for (guint i = 0; i < paths->len; i++)
    g_assert (strlen (paths->pdata[i]) < PATH_MAX);
  return 0;
}
