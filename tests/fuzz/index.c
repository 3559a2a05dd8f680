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
  g_autoptr (GPtrArray) possible = vmctl_git_index_list_possible (bytes, read_same, bytes);

  for (guint i = 0; possible != NULL && i < paths->len; i++)
    g_assert (g_ptr_array_find_with_equal_func (possible, paths->pdata[i], g_str_equal, NULL));
  return 0;
}
