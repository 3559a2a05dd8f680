/* Git's index, which a guest may have written. The input is also its shared part. */
#include "project/git/index.h"

#include "fuzz.h"

static GBytes *
read_same (const char *name, gpointer bytes)
{
  g_assert (strchr (name, '/') == NULL);
  return g_bytes_ref (bytes);
}

static gboolean
have_same_path (gconstpointer a, gconstpointer b)
{
  return g_str_equal (((const VmctlIndexEntry *) a)->path, ((const VmctlIndexEntry *) b)->path);
}

int
LLVMFuzzerTestOneInput (const uint8_t *data, size_t size)
{
  g_autoptr (GBytes) bytes = g_bytes_new (data, size);
  g_autoptr (GPtrArray) entries = vmctl_git_index_list (bytes, read_same, bytes);
  g_autoptr (GPtrArray) possible = vmctl_git_index_list_possible (bytes, read_same, bytes);

  for (guint i = 0; possible != NULL && i < entries->len; i++)
    g_assert (g_ptr_array_find_with_equal_func (possible, entries->pdata[i], have_same_path, NULL));
  return 0;
}
