/* Git's index, which a guest may have written, and its reftables. The input is also the index's
 * shared part. */
#include "project/git/index.h"

#include "fuzz.h"
#include "project/git/reftable.h"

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
  g_autoptr (GHashTable) records =
      g_hash_table_new_full (g_bytes_hash, g_bytes_equal, (GDestroyNotify) g_bytes_unref, NULL);
  g_autoptr (VmctlIndex) index = vmctl_index_parse (bytes, 0, read_same, bytes);
  g_autoptr (GBytes) written = index != NULL ? vmctl_index_write (index) : NULL;
  g_autoptr (VmctlIndex) again =
      index != NULL ? vmctl_index_parse (written, index->hash_size, read_same, bytes) : NULL;

  g_assert (index == NULL || (again != NULL && vmctl_index_equal (index, again)));
  vmctl_reftable_list_replacing (bytes, records);
  return 0;
}
