/* Lists the entries of git's index, which a guest may have written. See gitformat-index(5). */
#include "project/git/index.h"

#define STAT_BYTES 40
#define EOIE_BYTES 32
#define FLAG_EXTENDED 0x4000
#define FLAG_STAGE_SHIFT 12
#define STAGE_OURS 2
#define EXTENDED_FLAG_INTENDED 0x2000
#define NAME_LENGTH_MASK 0xfff
/* Version 4 shares the beginnings of paths, so a small file can stand for many bytes. */
#define MAX_COST (256 << 20)

/* SHA-1 and SHA-256. Only the repository's configuration says which it has, so each is tried. */
static const gsize hash_sizes[] = { 20, 32 };

typedef struct
{
  const guchar *next;
  gsize left;
  gboolean failed;
} Reader;

/* The next @count bytes, or NULL if there are fewer. */
static const guchar *
take (Reader *reader, gsize count)
{
  const guchar *bytes = reader->next;

  reader->failed |= bytes == NULL || count > reader->left;
  if (reader->failed)
    return NULL;
  reader->next += count;
  reader->left -= count;
  return bytes;
}

static guint64
take_number (Reader *reader, gsize size)
{
  const guchar *bytes = take (reader, size);
  guint64 number = 0;

  for (gsize i = 0; bytes != NULL && i < size; i++)
    number = number << 8 | bytes[i];
  return number;
}

static gsize
take_varint (Reader *reader)
{
  gsize byte = take_number (reader, 1);
  gsize value = byte & 0x7f;

  while (byte & 0x80)
    {
      byte = take_number (reader, 1);
      value = (value + 1) << 7 | (byte & 0x7f);
    }
  return value;
}

/* One way to read an index. */
typedef struct
{
  GBytes *index;
  gsize hash_size;
  guint64 version;
  GPtrArray *entries;
  gsize cost;
  gboolean is_odd; /* Git would not have written it so. */
  Reader link;     /* The extension of a split index, or empty. */
} Parse;

static Reader
reader_at (const Parse *parse, gsize offset)
{
  Reader reader = { g_bytes_get_data (parse->index, NULL), g_bytes_get_size (parse->index) };

  take (&reader, offset);
  return reader;
}

static VmctlIndexEntry *
new_entry (const VmctlIndexEntry *like, const char *path)
{
  gsize size = strlen (path) + 1;
  VmctlIndexEntry *entry = g_malloc (sizeof *entry + size);

  *entry = *like;
  memcpy (entry->path, path, size);
  return entry;
}

/* Reads all of an entry that comes before its path, and gives its flags. */
static guint64
take_fields (Reader *reader, gsize hash_size, VmctlIndexEntry *entry)
{
  entry->stamp.ctime_seconds = (guint32) take_number (reader, 4);
  entry->stamp.ctime_nanoseconds = (guint32) take_number (reader, 4);
  take (reader, 16); /* The time of modification, the device and the inode. */
  entry->file.mode = (guint32) take_number (reader, 4);
  take (reader, 8); /* The owner. */
  entry->stamp.size = (guint32) take_number (reader, 4);
  entry->file.id = vmctl_git_id_new (take (reader, hash_size), hash_size);

  guint64 flags = take_number (reader, 2);
  guint64 extended = take_number (reader, flags & FLAG_EXTENDED ? 2 : 0);
  guint64 stage = flags >> FLAG_STAGE_SHIFT & 3;

  if ((extended & EXTENDED_FLAG_INTENDED) || (stage != 0 && stage != STAGE_OURS))
    entry->file = (VmctlGitFile){ 0 };
  return flags;
}

/* Reads an entry as leniently as git does. @path is the previous entry's, and becomes this one's.
 */
static void
take_entry (Parse *parse, Reader *reader, gboolean is_first, GString *path)
{
  gsize left_before = reader->left;
  VmctlIndexEntry entry;
  guint64 flags = take_fields (reader, parse->hash_size, &entry);
  gsize dropped = parse->version == 4 ? take_varint (reader) : path->len;
  gsize stated = flags & NAME_LENGTH_MASK;

  if (reader->failed)
    return;
  g_string_truncate (path, is_first ? 0 : path->len - MIN (dropped, path->len));

  const char *rest = (const char *) reader->next;
  gsize length =
      stated == NAME_LENGTH_MASK ? strnlen (rest, reader->left) : stated - MIN (stated, path->len);

  g_string_append_len (path, rest, (gssize) MIN (length, reader->left));
  parse->is_odd |= length >= reader->left || rest[length] != '\0' || strlen (path->str) != path->len
                   || MIN (path->len, NAME_LENGTH_MASK) != stated;
  take (reader, length + 1);
  if (parse->version != 4)
    take (reader, (reader->left - left_before) % 8);
  parse->cost += STAT_BYTES + path->len;
  g_ptr_array_add (parse->entries,
                   new_entry (&entry, strlen (path->str) == path->len ? path->str : ""));
}

static void
take_entries (Parse *parse, Reader *reader, guint64 count)
{
  g_autoptr (GString) path = g_string_new (NULL);

  for (guint64 i = 0; i < count && !reader->failed && parse->cost <= MAX_COST; i++)
    take_entry (parse, reader, i == 0, path);
}

/* The content of the first extension with @name, or nothing. Leaves @reader behind them all. */
static Reader
take_extension (Reader *reader, gsize hash_size, const char *name)
{
  Reader found = { 0 };

  while (!reader->failed && reader->left > hash_size)
    {
      const guchar *signature = take (reader, 4);
      gsize size = take_number (reader, 4);

      if (!reader->failed && found.next == NULL && memcmp (signature, name, 4) == 0)
        found = (Reader){ reader->next, MIN (size, reader->left) };
      take (reader, size);
    }
  return found;
}

static Parse
parse_index (GBytes *index, gsize hash_size)
{
  Parse parse = { index, hash_size, .entries = g_ptr_array_new_with_free_func (g_free) };
  Reader reader = reader_at (&parse, 0);
  const guchar *signature = take (&reader, 4);

  parse.version = take_number (&reader, 4);
  reader.failed |= parse.version < 2 || parse.version > 4 || memcmp (signature, "DIRC", 4) != 0;
  take_entries (&parse, &reader, take_number (&reader, 4));
  parse.link = take_extension (&reader, hash_size, "link");
  parse.is_odd |= reader.failed || reader.left != hash_size || parse.cost > MAX_COST;
  return parse;
}

/* With several threads, git reads the entries from wherever a table of offsets says they are. */
static void
take_blocks (Parse *parse)
{
  Reader end = reader_at (parse, g_bytes_get_size (parse->index) - parse->hash_size - EOIE_BYTES);
  const guchar *signature = take (&end, 8);

  if (signature == NULL || memcmp (signature, "EOIE", 4) != 0)
    return;

  Reader extensions = reader_at (parse, take_number (&end, 4));
  Reader table = take_extension (&extensions, parse->hash_size, "IEOT");

  for (take (&table, 4); !table.failed;)
    {
      Reader block = reader_at (parse, take_number (&table, 4));

      take_entries (parse, &block, take_number (&table, 4));
    }
}

/* Those of @entries whose bits are set. The bitmap is runs of equal words, each before some plain
 * words. Free only the array. */
static GPtrArray *
take_marked (Reader *bitmap, const GPtrArray *entries)
{
  GPtrArray *marked = g_ptr_array_new ();
  guint64 position = 0;

  take (bitmap, 4);
  for (guint64 words = take_number (bitmap, 4); words > 0 && !bitmap->failed; words--)
    {
      guint64 marker = take_number (bitmap, 8);
      guint64 run_end = MIN (position + (marker >> 1 & G_MAXUINT32) * 64, entries->len);

      for (; position < run_end; position++)
        if (marker & 1)
          g_ptr_array_add (marked, entries->pdata[position]);
      for (guint64 plain = marker >> 33; plain > 0 && words > 1 && !bitmap->failed; plain--)
        {
          guint64 word = take_number (bitmap, 8);

          for (int bit = 0; bit < 64 && position < entries->len; bit++, position++)
            if (word >> bit & 1)
              g_ptr_array_add (marked, entries->pdata[position]);
          words--;
        }
    }
  take (bitmap, 4);
  return marked;
}

static void
add_shared (Parse *parse, VmctlIndexReadFunc read_beside, gpointer data)
{
  g_autoptr (GString) name = g_string_new ("sharedindex.");

  if (parse->link.left < parse->hash_size || read_beside == NULL)
    return;
  for (gsize i = 0; i < parse->hash_size; i++)
    g_string_append_printf (name, "%02x", (guint) take_number (&parse->link, 1));

  g_autoptr (GBytes) bytes = read_beside (name->str, data);
  GPtrArray *shared = vmctl_git_index_list (bytes, NULL, NULL);
  g_autoptr (GPtrArray) deleted = take_marked (&parse->link, shared);
  g_autoptr (GPtrArray) replaced = take_marked (&parse->link, shared);

  for (guint i = 0; i < deleted->len; i++)
    *((VmctlIndexEntry *) deleted->pdata[i])->path = '\0';
  /* The split part begins with the replacements, which have no paths of their own. */
  for (guint i = 0; i < MIN (replaced->len, parse->entries->len); i++)
    memcpy (replaced->pdata[i], parse->entries->pdata[i], offsetof (VmctlIndexEntry, path));
  g_ptr_array_extend_and_steal (parse->entries, shared);
}

GPtrArray *
vmctl_git_index_list (GBytes *index, VmctlIndexReadFunc read_beside, gpointer data)
{
  for (gsize i = 0; index != NULL && i < G_N_ELEMENTS (hash_sizes); i++)
    {
      Parse parse = parse_index (index, hash_sizes[i]);

      if (!parse.is_odd)
        {
          add_shared (&parse, read_beside, data);
          return parse.entries;
        }
      g_ptr_array_unref (parse.entries);
    }
  return g_ptr_array_new_with_free_func (g_free);
}

GPtrArray *
vmctl_git_index_list_possible (GBytes *index, VmctlIndexReadFunc read_beside, gpointer data)
{
  g_autoptr (GPtrArray) entries = g_ptr_array_new_with_free_func (g_free);

  for (gsize i = 0; index != NULL && i < G_N_ELEMENTS (hash_sizes); i++)
    {
      Parse parse = parse_index (index, hash_sizes[i]);

      take_blocks (&parse);
      add_shared (&parse, read_beside, data);
      g_ptr_array_extend_and_steal (entries, parse.entries);
      if (parse.cost > MAX_COST)
        return NULL;
    }
  return g_steal_pointer (&entries);
}
