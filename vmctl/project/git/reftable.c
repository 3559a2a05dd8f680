/* Reads the refs of a reftable, which a guest may have written. Git jumps to wherever the table's
 * index and its blocks' restart points say, so each of those must lead to what was read here. */
#include "project/git/reftable.h"

#include "project/git/reader.h"

#define FOOTER_BYTES 44 /* After a copy of the header. */
#define MAX_NAME 65536

enum
{
  DELETION,
  ONE_ID,
  TWO_IDS,
  SYMBOLIC,
};

typedef struct
{
  GBytes *bytes;
  gsize hash_size;
  GHashTable *blocks; /* Where those begin that have been read. */
  GHashTable *records;
} Table;

static gboolean
is_replacing (const void *name, gsize length)
{
  return length >= strlen (VMCTL_GIT_REPLACE_PREFIX)
         && g_ascii_strncasecmp (name, VMCTL_GIT_REPLACE_PREFIX, strlen (VMCTL_GIT_REPLACE_PREFIX))
                == 0;
}

static void
take_ref (Table *table, VmctlGitReader *reader, const GString *name, guint64 type)
{
  vmctl_git_take_varint (reader);

  guint64 size = type == SYMBOLIC ? vmctl_git_take_varint (reader) : type * table->hash_size;
  const guchar *value = vmctl_git_take (reader, size);

  reader->failed |= type > SYMBOLIC;
  if (reader->failed || type == DELETION
      || !(is_replacing (name->str, name->len) || (type == SYMBOLIC && is_replacing (value, size))))
    return;

  GString *record = g_string_new_len (name->str, (gssize) name->len + 1);

  g_string_append_c (record, (char) type);
  g_string_append_len (record, (const char *) value, (gssize) size);
  g_hash_table_add (table->records, g_string_free_to_bytes (record));
}

/* @name is the previous record's, and becomes this one's. Gives whether it was stored whole. */
static gboolean
take_record (Table *table, VmctlGitReader *reader, guint64 kind, GString *name)
{
  guint64 common = vmctl_git_take_varint (reader);
  guint64 length_and_type = vmctl_git_take_varint (reader);
  const guchar *rest = vmctl_git_take (reader, length_and_type >> 3);

  reader->failed |= common > name->len || common + (length_and_type >> 3) > MAX_NAME;
  if (reader->failed)
    return FALSE;
  g_string_append_len (g_string_truncate (name, common), (const char *) rest,
                       (gssize) (length_and_type >> 3));
  if (kind == 'r')
    take_ref (table, reader, name, length_and_type & 7);
  else if (!g_hash_table_contains (table->blocks,
                                   GSIZE_TO_POINTER (vmctl_git_take_varint (reader))))
    reader->failed = TRUE;
  return common == 0;
}

/* The block lies from @start to @end, and its records begin at @first. */
static gboolean
read_block (Table *table, guint64 kind, guint64 start, guint64 first, guint64 end)
{
  VmctlGitReader tail = vmctl_git_reader_at (table->bytes, end - 2);
  guint64 count = vmctl_git_take_number (&tail, 2);

  if (tail.failed || first + 3 * count + 2 > end)
    return FALSE;

  guint64 records_end = end - 2 - 3 * count;
  VmctlGitReader restarts = vmctl_git_reader_at (table->bytes, records_end);
  VmctlGitReader reader = vmctl_git_reader_at (table->bytes, first);
  guint64 restart = start + vmctl_git_take_number (&restarts, 3);
  g_autoptr (GString) name = g_string_new (NULL);

  for (reader.left = records_end - first; reader.left > 0 && !reader.failed;)
    {
      guint64 offset = records_end - reader.left;

      if (take_record (table, &reader, kind, name) && count > 0 && offset == restart)
        {
          restart = start + vmctl_git_take_number (&restarts, 3);
          count--;
        }
    }
  g_hash_table_add (table->blocks, GSIZE_TO_POINTER (start));
  return !reader.failed && count == 0;
}

/* The blocks of refs come first, and then those of their index. */
static gboolean
read_blocks (Table *table, guint64 header_size, guint64 block_size, guint64 footer)
{
  for (guint64 start = 0, head = header_size; head < footer; head = start)
    {
      VmctlGitReader reader = vmctl_git_reader_at (table->bytes, head);
      guint64 kind = vmctl_git_take_number (&reader, 1);
      guint64 size = vmctl_git_take_number (&reader, 3);
      VmctlGitReader after = vmctl_git_reader_at (table->bytes, start + size);

      if (kind != 'r' && kind != 'i')
        break;
      if (start + size > footer || (block_size != 0 && size > block_size)
          || !read_block (table, kind, start, head + 4, start + size))
        return FALSE;
      /* A block is either padded with zeros, or followed at once by the next. */
      start += block_size == 0 || vmctl_git_take_number (&after, 1) != 0 ? size : block_size;
    }
  return TRUE;
}

gboolean
vmctl_reftable_list_replacing (GBytes *bytes, GHashTable *records)
{
  g_autoptr (GHashTable) blocks = g_hash_table_new (NULL, NULL);
  VmctlGitReader header = vmctl_git_reader_at (bytes, 0);
  const guchar *signature = vmctl_git_take (&header, 4);
  guint64 version = vmctl_git_take_number (&header, 1);
  guint64 block_size = vmctl_git_take_number (&header, 3);

  vmctl_git_take (&header, 16);

  const guchar *hash = vmctl_git_take (&header, version == 2 ? 4 : 0);
  guint64 header_size = g_bytes_get_size (bytes) - header.left;

  if (header.failed || memcmp (signature, "REFT", 4) != 0 || version < 1 || version > 2
      || header.left < header_size + FOOTER_BYTES)
    return FALSE;

  Table table = { bytes, version == 2 && memcmp (hash, "s256", 4) == 0 ? 32 : 20, blocks, records };
  VmctlGitReader footer = vmctl_git_reader_at (bytes, g_bytes_get_size (bytes) - FOOTER_BYTES);
  guint64 index = vmctl_git_take_number (&footer, 8);

  return read_blocks (&table, header_size, block_size, header.left - FOOTER_BYTES)
         && (index == 0 || g_hash_table_contains (blocks, GSIZE_TO_POINTER (index)));
}
