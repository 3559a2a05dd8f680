/* Lists the paths in git's index, which a guest may have written. See gitformat-index(5). */
#include "project/git/index.h"

#include <limits.h>

#define STAT_BYTES 40
#define SHA1_BYTES 20
#define SHA256_BYTES 32
#define FLAG_EXTENDED 0x4000
#define NAME_LENGTH_MASK 0xfff
/* Version 4 shares the beginnings of paths, so a small file can stand for many bytes. */
#define MAX_PATH_BYTES (128 << 20)

typedef struct
{
  const guchar *next;
  gsize left;
  gboolean failed;
} Reader;

/* NULL if there are fewer. */
static const guchar *
take (Reader *reader, gsize count)
{
  const guchar *bytes = reader->next;

  reader->failed |= count > reader->left;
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

/* Two bytes are enough for the length of any path. */
static gsize
take_varint (Reader *reader)
{
  gsize first = take_number (reader, 1);

  return first < 0x80 ? first : ((first & 0x7f) + 1) << 7 | take_number (reader, 1);
}

/* @path is the previous entry's, and becomes this one's. */
static gboolean
take_entry (Reader *reader, guint64 version, gsize hash_size, GString *path)
{
  gsize left_before = reader->left;

  take (reader, STAT_BYTES + hash_size);

  guint64 flags = take_number (reader, 2);

  take (reader, flags & FLAG_EXTENDED ? 2 : 0);

  gsize dropped = version == 4 ? take_varint (reader) : path->len;
  gsize length = strnlen ((const char *) reader->next, reader->left);
  const char *rest = (const char *) take (reader, length + 1);

  if (rest == NULL || dropped > path->len)
    return FALSE;
  g_string_append (g_string_truncate (path, path->len - dropped), rest);
  if (version != 4)
    take (reader, (reader->left - left_before) % 8);
  return !reader->failed && path->len < PATH_MAX && path->len == (flags & NAME_LENGTH_MASK);
}

/* Leaves @reader at the extensions. NULL if the entries don't have hashes of that size. */
static GPtrArray *
take_entries (Reader *reader, gsize hash_size)
{
  g_autoptr (GPtrArray) paths = g_ptr_array_new_with_free_func (g_free);
  g_autoptr (GString) path = g_string_new (NULL);
  const guchar *signature = take (reader, 4);
  guint64 version = take_number (reader, 4);
  guint64 count = take_number (reader, 4);

  if (reader->failed || memcmp (signature, "DIRC", 4) != 0 || version < 2 || version > 4)
    return NULL;
  for (gsize total = 0; paths->len < count; total += path->len)
    {
      if (total > MAX_PATH_BYTES || !take_entry (reader, version, hash_size, path))
        return NULL;
      g_ptr_array_add (paths, g_strndup (path->str, path->len));
    }
  return g_steal_pointer (&paths);
}

/* Gives the "link" extension in @link, which stays empty if there is none. */
static gboolean
take_extensions (Reader *reader, gsize hash_size, Reader *link)
{
  while (!reader->failed && reader->left > hash_size)
    {
      const guchar *name = take (reader, 4);
      gsize size = take_number (reader, 4);
      const guchar *content = take (reader, size);

      if (content != NULL && memcmp (name, "link", 4) == 0)
        *link = (Reader){ content, size };
    }
  return !reader->failed && reader->left == hash_size;
}

/* Empties the paths whose bits are set. The bitmap is runs of equal words, each before some plain
 * words. */
static void
drop_deleted (Reader *bitmap, GPtrArray *paths)
{
  guint64 position = 0;

  take (bitmap, 4);
  for (guint64 words = take_number (bitmap, 4); words > 0 && !bitmap->failed; words--)
    {
      guint64 marker = take_number (bitmap, 8);
      guint64 run_end = MIN (position + (marker >> 1 & G_MAXUINT32) * 64, paths->len);

      for (; position < run_end; position++)
        if (marker & 1)
          *(char *) paths->pdata[position] = '\0';
      for (guint64 plain = marker >> 33; plain > 0 && words > 1 && !bitmap->failed; plain--)
        {
          guint64 word = take_number (bitmap, 8);

          for (int bit = 0; bit < 64 && position < paths->len; bit++, position++)
            if (word >> bit & 1)
              *(char *) paths->pdata[position] = '\0';
          words--;
        }
    }
}

static void
add_shared (GPtrArray *paths, Reader *link, gsize hash_size, VmctlIndexReadFunc read_beside,
            gpointer data)
{
  g_autoptr (GString) name = g_string_new ("sharedindex.");

  for (gsize i = 0; i < hash_size; i++)
    g_string_append_printf (name, "%02x", (guint) take_number (link, 1));

  g_autoptr (GBytes) bytes = read_beside (name->str, data);
  GPtrArray *shared = vmctl_git_index_list (bytes, NULL, NULL);

  drop_deleted (link, shared);
  g_ptr_array_extend_and_steal (paths, shared);
}

GPtrArray *
vmctl_git_index_list (GBytes *index, VmctlIndexReadFunc read_beside, gpointer data)
{
  /* Only the repository's configuration says which hash it has, so each is tried. */
  static const gsize hash_sizes[] = { SHA1_BYTES, SHA256_BYTES };

  for (gsize i = 0; index != NULL && i < G_N_ELEMENTS (hash_sizes); i++)
    {
      Reader reader = { g_bytes_get_data (index, NULL), g_bytes_get_size (index) };
      Reader link = { 0 };
      g_autoptr (GPtrArray) paths = take_entries (&reader, hash_sizes[i]);

      if (paths == NULL || !take_extensions (&reader, hash_sizes[i], &link))
        continue;
      if (link.left > 0 && read_beside != NULL)
        add_shared (paths, &link, hash_sizes[i], read_beside, data);
      return g_steal_pointer (&paths);
    }
  return g_ptr_array_new_with_free_func (g_free);
}
