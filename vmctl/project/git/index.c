/* Reads git's index, which a guest may have written. See gitformat-index(5). Git makes sense of
 * much that it would never write, and all such is rejected here. */
#include "project/git/index.h"

#include "project/git/reader.h"
#include "project/loops.h"

#define MODE_OFFSET 24
#define STAGE_OURS 0x2000
#define FLAG_EXTENDED 0x4000
#define NAME_LENGTH_MASK 0xfff
/* Version 4 shares the beginnings of paths, so a small file can stand for many bytes. */
#define MAX_PATH_BYTES (256 << 20)

void
vmctl_index_free (VmctlIndex *index)
{
  g_array_unref (index->entries);
  g_clear_pointer (&index->resolved, g_bytes_unref);
  g_free (index->shared);
  g_string_chunk_free (index->paths);
  g_ptr_array_unref (index->files);
  g_free (index);
}

VmctlGitFile
vmctl_index_file (const VmctlIndex *index, const VmctlIndexEntry *entry)
{
  guint32 flags = entry->flags & (VMCTL_GIT_STAGE | VMCTL_GIT_INTENDED);

  return flags == 0 || flags == STAGE_OURS
             ? (VmctlGitFile){ entry->mode, vmctl_git_id_new (entry->id, index->hash_size) }
             : (VmctlGitFile){ 0 };
}

VmctlIndexStamp
vmctl_index_stamp (const VmctlIndexEntry *entry)
{
  guint32 numbers[VMCTL_INDEX_STAT_BYTES / 4] = { 0 };

  if (entry->stat != NULL)
    memcpy (numbers, entry->stat, sizeof numbers);
  return (VmctlIndexStamp){ GUINT32_FROM_BE (numbers[0]), GUINT32_FROM_BE (numbers[1]),
                            GUINT32_FROM_BE (numbers[2]), GUINT32_FROM_BE (numbers[5]),
                            GUINT32_FROM_BE (numbers[9]) };
}

int
vmctl_index_compare (gconstpointer a, gconstpointer b)
{
  const VmctlIndexEntry *one = a;
  const VmctlIndexEntry *other = b;
  int order = strcmp (one->path, other->path);

  return order != 0 ? order
                    : (int) (one->flags & VMCTL_GIT_STAGE) - (int) (other->flags & VMCTL_GIT_STAGE);
}

/* @path is the previous entry's, and becomes this one's. */
static VmctlIndexEntry
take_entry (VmctlGitReader *reader, guint version, VmctlIndex *index, GString *path)
{
  gsize left_before = reader->left;
  VmctlIndexEntry entry = { .stat = vmctl_git_take (reader, MODE_OFFSET) };

  entry.mode = (guint32) vmctl_git_take_number (reader, 4);
  vmctl_git_take (reader, VMCTL_INDEX_STAT_BYTES - MODE_OFFSET - 4);
  entry.id = vmctl_git_take (reader, index->hash_size);

  guint32 flags = (guint32) vmctl_git_take_number (reader, 2);
  guint32 more = (guint32) vmctl_git_take_number (reader, flags & FLAG_EXTENDED ? 2 : 0) << 16;
  guint64 dropped = version == 4 ? vmctl_git_take_varint (reader) : path->len;
  gsize length = reader->failed ? 0 : strnlen ((const char *) reader->next, reader->left);
  const guchar *rest = vmctl_git_take (reader, length + 1);

  if (rest == NULL)
    return entry;
  g_string_truncate (path, path->len - MIN (dropped, path->len));
  g_string_append_len (path, (const char *) rest, (gssize) length);
  vmctl_git_take (reader, version != 4 ? (reader->left - left_before) % 8 : 0);
  reader->failed |= MIN (path->len, NAME_LENGTH_MASK) != (flags & NAME_LENGTH_MASK)
                    || (more & ~(VMCTL_GIT_INTENDED | VMCTL_GIT_SKIPPED)) != 0;
  entry.flags = more | (flags & (VMCTL_GIT_STAGE | VMCTL_GIT_ASSUMED_UNCHANGED));
  entry.path = version == 4 ? g_string_chunk_insert (index->paths, path->str) : (const char *) rest;
  return entry;
}

gboolean
vmctl_index_has_signature (GBytes *bytes)
{
  return bytes != NULL && g_bytes_get_size (bytes) >= 4
         && memcmp (g_bytes_get_data (bytes, NULL), "DIRC", 4) == 0;
}

/* Adds the file's entries to @entries, and leaves @reader at its extensions. Gives its version. */
static guint
take_entries (VmctlIndex *index, GBytes *file, VmctlGitReader *reader, GArray *entries)
{
  g_autoptr (GString) path = g_string_new (NULL);
  gsize cost = 0;

  g_ptr_array_add (index->files, g_bytes_ref (file));
  *reader = vmctl_git_reader_at (file, 4);

  guint version = (guint) vmctl_git_take_number (reader, 4);

  reader->failed |= version < 2 || version > 4;
  for (guint64 left = vmctl_git_take_number (reader, 4); left > 0 && !reader->failed; left--)
    {
      VmctlIndexEntry entry = take_entry (reader, version, index, path);

      g_array_append_val (entries, entry);
      cost += path->len;
      reader->failed |= cost > MAX_PATH_BYTES;
    }
  return version;
}

/* Gives the extension of a split index, or nothing. */
static VmctlGitReader
take_extensions (VmctlIndex *index, VmctlGitReader *reader)
{
  VmctlGitReader link = { 0 };

  while (!reader->failed && reader->left > index->hash_size)
    {
      const guchar *name = vmctl_git_take (reader, 4);
      guint64 size = vmctl_git_take_number (reader, 4);
      const guchar *content = vmctl_git_take (reader, size);

      if (content == NULL)
        break;
      if (memcmp (name, "link", 4) == 0)
        link = (VmctlGitReader){ content, size };
      else if (memcmp (name, "sdir", 4) == 0)
        index->is_sparse = TRUE;
      else if (memcmp (name, "REUC", 4) == 0 && index->resolved == NULL)
        index->resolved = g_bytes_new_static (content, size);
      else /* Only an extension with a capital may be passed over. */
        reader->failed |= !g_ascii_isupper (name[0]);
    }
  reader->failed |= reader->left != index->hash_size;
  return link;
}

/* The first @count bits of a bitmap, a byte each. It is stored as runs of equal words, each before
 * some plain words. */
static guchar *
take_bitmap (VmctlGitReader *reader, guint count)
{
  guchar *bits = g_malloc0 (count + 1);
  guint64 position = 0;

  vmctl_git_take (reader, 4);
  for (guint64 words = vmctl_git_take_number (reader, 4); words > 0 && !reader->failed; words--)
    {
      guint64 marker = vmctl_git_take_number (reader, 8);
      guint64 run_end = MIN (position + (marker >> 1 & G_MAXUINT32) * 64, count);

      for (; position < run_end; position++)
        bits[position] = marker & 1;
      for (guint64 plain = marker >> 33; plain > 0 && words > 1 && !reader->failed; plain--)
        {
          guint64 word = vmctl_git_take_number (reader, 8);

          for (int bit = 0; bit < 64 && position < count; bit++)
            bits[position++] = word >> bit & 1;
          words--;
        }
    }
  vmctl_git_take (reader, 4);
  return bits;
}

/* A split index begins with nameless entries, which take the places of some shared ones. */
static gboolean
merge_shared (VmctlIndex *index, VmctlGitReader *link, const GArray *shared)
{
  gboolean has_bitmaps = link->left > 0;
  g_autofree guchar *deleted = take_bitmap (link, shared->len);
  g_autofree guchar *replaced = take_bitmap (link, shared->len);
  guint own = index->entries->len;
  guint next = 0;

  for (guint i = 0; i < shared->len; i++)
    {
      VmctlIndexEntry entry = g_array_index (shared, VmctlIndexEntry, i);

      if (replaced[i] && next == own)
        return FALSE;
      if (replaced[i])
        {
          VmctlIndexEntry *newer = &g_array_index (index->entries, VmctlIndexEntry, next++);

          newer->path = entry.path;
        }
      else if (!deleted[i])
        g_array_append_val (index->entries, entry);
    }
  g_array_sort (index->entries, vmctl_index_compare);
  return !has_bitmaps || !link->failed;
}

static gboolean
add_shared (VmctlIndex *index, VmctlGitReader *link, VmctlIndexReadFunc read_beside, gpointer data)
{
  g_autoptr (GString) name = g_string_new ("sharedindex.");
  guint64 any = 0;

  for (gsize i = 0; i < index->hash_size; i++)
    {
      guint64 byte = vmctl_git_take_number (link, 1);

      g_string_append_printf (name, "%02x", (guint) byte);
      any |= byte;
    }
  if (link->failed || any == 0)
    return !link->failed;
  index->shared = g_strdup (name->str);

  g_autoptr (GBytes) file = read_beside (name->str, data);
  g_autoptr (GArray) shared = g_array_new (FALSE, FALSE, sizeof (VmctlIndexEntry));
  VmctlGitReader reader = { .failed = TRUE };

  if (vmctl_index_has_signature (file))
    take_entries (index, file, &reader, shared);
  return !reader.failed && merge_shared (index, link, shared);
}

static gboolean
is_in_order (const VmctlIndex *index)
{
  const VmctlIndexEntry *previous = &(VmctlIndexEntry){ "", .flags = VMCTL_GIT_STAGE };

  VMCTL_FOREACH_ELEMENT (const VmctlIndexEntry, entry, index->entries)
    {
      if (vmctl_index_compare (previous, entry) >= 0)
        return FALSE;
      previous = entry;
    }
  return TRUE;
}

VmctlIndex *
vmctl_index_parse (GBytes *bytes, gsize hash_size, VmctlIndexReadFunc read_beside, gpointer data)
{
  if (!vmctl_index_has_signature (bytes))
    return NULL;
  if (hash_size == 0)
    {
      VmctlIndex *with_sha1 = vmctl_index_parse (bytes, 20, read_beside, data);

      return with_sha1 != NULL ? with_sha1 : vmctl_index_parse (bytes, 32, read_beside, data);
    }

  g_autoptr (VmctlIndex) index = g_new (VmctlIndex, 1);
  VmctlGitReader reader;

  *index = (VmctlIndex){ hash_size, .entries = g_array_new (FALSE, FALSE, sizeof (VmctlIndexEntry)),
                         .paths = g_string_chunk_new (1 << 16),
                         .files = g_ptr_array_new_with_free_func ((GDestroyNotify) g_bytes_unref) };
  index->version = take_entries (index, bytes, &reader, index->entries);

  VmctlGitReader link = take_extensions (index, &reader);

  return !reader.failed && (link.next == NULL || add_shared (index, &link, read_beside, data))
                 && is_in_order (index)
             ? g_steal_pointer (&index)
             : NULL;
}

const VmctlIndexEntry *
vmctl_index_find (const VmctlIndex *index, const VmctlIndexEntry *like)
{
  return index->entries->len > 0 ? bsearch (like, index->entries->data, index->entries->len,
                                            sizeof *like, vmctl_index_compare)
                                 : NULL;
}

gboolean
vmctl_index_equal (const VmctlIndex *a, const VmctlIndex *b)
{
  if (a->hash_size != b->hash_size || a->entries->len != b->entries->len
      || (a->resolved == NULL || b->resolved == NULL ? a->resolved != b->resolved
                                                     : !g_bytes_equal (a->resolved, b->resolved)))
    return FALSE;
  for (guint i = 0; i < a->entries->len; i++)
    {
      const VmctlIndexEntry *one = &g_array_index (a->entries, VmctlIndexEntry, i);
      const VmctlIndexEntry *other = &g_array_index (b->entries, VmctlIndexEntry, i);

      if (one->mode != other->mode || one->flags != other->flags
          || memcmp (one->id, other->id, a->hash_size) != 0
          || !g_str_equal (one->path, other->path))
        return FALSE;
    }
  return TRUE;
}
