/* Tells whether a file among a repository's objects is what its name says. Git never writes an
 * object that it seems to have, so a false one would spoil a later commit of the user's. */
#include "base/units.h"
#include "project/git/objects.h"
#include "project/journal/worker.h"

#define LOOSE "objects/xx/"
#define MAX_STORED (64 * VMCTL_MIB)
#define MAX_EXPANDED VMCTL_GIB
#define SHA1_DIGITS 40

static gboolean
has_id (GBytes *bytes, const char *id)
{
  g_autoptr (GChecksum) sum =
      g_checksum_new (strlen (id) == SHA1_DIGITS ? G_CHECKSUM_SHA1 : G_CHECKSUM_SHA256);
  g_autoptr (GZlibDecompressor) zlib = g_zlib_decompressor_new (G_ZLIB_COMPRESSOR_FORMAT_ZLIB);
  g_autoptr (GInputStream) stored = g_memory_input_stream_new_from_bytes (bytes);
  g_autoptr (GInputStream) plain = g_converter_input_stream_new (stored, G_CONVERTER (zlib));
  guchar block[16384];
  gssize count = 0;

  for (gint64 total = 0;
       (count = g_input_stream_read (plain, block, sizeof block, NULL, NULL)) > 0;)
    {
      g_checksum_update (sum, block, count);
      if ((total += count) > MAX_EXPANDED)
        return TRUE;
    }
  return count == 0 && g_str_equal (g_checksum_get_string (sum), id);
}

static gboolean
copy_start (gint64 number, const char *data, gsize size, gpointer start)
{
  if (number == 0)
    memcpy (start, data, MIN (size, 4));
  return FALSE;
}

gboolean
vmctl_git_left_sound_object (VmctlWorker *worker, const VmctlEntry *entry, const char *inside)
{
  g_auto (VmctlContent) content = VMCTL_NO_CONTENT;
  const char *signature = g_str_has_suffix (inside, ".pack")  ? "PACK"
                          : g_str_has_suffix (inside, ".idx") ? "\377tOc"
                                                              : NULL;
  char start[4] = "";

  if (!S_ISREG (entry->stored.after.mode) || !g_str_has_prefix (inside, "objects/")
      || !vmctl_worker_read (worker, entry, &entry->stored.after, &content))
    return TRUE;
  if (g_str_has_prefix (inside, "objects/pack/"))
    {
      vmctl_content_walk (&content, copy_start, start);
      return signature == NULL || memcmp (start, signature, sizeof start) == 0;
    }

  g_autoptr (GBytes) bytes = vmctl_content_read (&content, MAX_STORED);
  g_autofree char *id = g_strdup_printf ("%.2s%s", inside + strlen ("objects/"),
                                         inside + MIN (strlen (inside), strlen (LOOSE)));

  return bytes == NULL || has_id (bytes, id);
}
