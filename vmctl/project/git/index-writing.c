/* Writes git's index. See gitformat-index(5). */
#include "project/git/index.h"
#include "project/loops.h"

#include <gnutls/crypto.h>

#define MODE_OFFSET 24
#define FLAG_EXTENDED 0x4000U
#define NAME_LENGTH_MASK 0xfffU

static const char zeros[VMCTL_INDEX_STAT_BYTES];

static void
put (GString *file, const void *data, gsize size)
{
  g_string_append_len (file, data, (gssize) size);
}

static void
put_number (GString *file, guint64 number, gsize size)
{
  guint64 stored = GUINT64_TO_BE (number);

  put (file, (const char *) &stored + sizeof stored - size, size);
}

static void
put_varint (GString *file, gsize value, guchar more)
{
  if (value >> 7 != 0)
    put_varint (file, (value >> 7) - 1, 0x80);
  put_number (file, (value & 0x7f) | more, 1);
}

static void
put_hash (GString *file, const GString *of, gsize hash_size)
{
  guchar hash[32] = { 0 };

  gnutls_hash_fast (hash_size == 20 ? GNUTLS_DIG_SHA1 : GNUTLS_DIG_SHA256, of->str, of->len, hash);
  put (file, hash, hash_size);
}

static void
put_entry (GString *file, const VmctlIndex *index, const VmctlIndexEntry *entry,
           const char *previous)
{
  const char *stat = entry->stat != NULL ? (const char *) entry->stat : zeros;
  gsize start = file->len;
  gsize length = strlen (entry->path);
  guint32 more = entry->flags >> 16;
  gsize common = 0;

  put (file, stat, MODE_OFFSET);
  put_number (file, entry->mode, 4);
  put (file, stat + MODE_OFFSET + 4, VMCTL_INDEX_STAT_BYTES - MODE_OFFSET - 4);
  put (file, entry->id, index->hash_size);
  put_number (file, entry->flags | (more != 0 ? FLAG_EXTENDED : 0) | MIN (length, NAME_LENGTH_MASK),
              2);
  put_number (file, more, more != 0 ? 2 : 0);
  while (index->version == 4 && common < length && previous[common] == entry->path[common])
    common++;
  if (index->version == 4)
    put_varint (file, strlen (previous) - common, 0);
  put (file, entry->path + common, length - common + 1);
  put (file, zeros, index->version != 4 ? (start - file->len) % 8 : 0);
}

/* Adds the extension's name and size to @heads too. */
static void
put_extension (GString *file, GString *heads, const char *name, const void *content, gsize size)
{
  put (file, name, 4);
  put_number (file, size, 4);
  put (heads, file->str + file->len - 8, 8);
  put (file, content, size);
}

GBytes *
vmctl_index_write (const VmctlIndex *index)
{
  GString *file = g_string_new ("DIRC");
  g_autoptr (GString) heads = g_string_new (NULL);
  const char *previous = "";
  guint version = index->version == 4 ? 4 : 2;

  VMCTL_FOREACH_ELEMENT (const VmctlIndexEntry, entry, index->entries)
    version = MAX (version, entry->flags >> 16 != 0 ? 3 : 2);
  put_number (file, version, 4);
  put_number (file, index->entries->len, 4);
  VMCTL_FOREACH_ELEMENT (const VmctlIndexEntry, entry, index->entries)
    {
      put_entry (file, index, entry, previous);
      previous = entry->path;
    }

  gsize end_of_entries = file->len;

  if (index->resolved != NULL)
    put_extension (file, heads, "REUC", g_bytes_get_data (index->resolved, NULL),
                   g_bytes_get_size (index->resolved));
  if (index->is_sparse)
    put_extension (file, heads, "sdir", "", 0);
  /* Git looks for this extension at the file's end, and believes where it says the others are. So
   * the end must never be bytes that the guest chose. */
  put (file, "EOIE", 4);
  put_number (file, 4 + index->hash_size, 4);
  put_number (file, end_of_entries, 4);
  put_hash (file, heads, index->hash_size);
  put_hash (file, file, index->hash_size);
  return g_string_free_to_bytes (file);
}
