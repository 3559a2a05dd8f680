/* The journal as it is stored. */
#include "project/journal/journal.h"

#include "base/fd.h"
#include "project/layout.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>

/* "VMJ2": the last letter is the format. */
#define MAGIC 0x324a4d56
#define FIRST_MAGIC 0x314a4d56
#define FORMAT_BITS 0xff000000
#define MAX_PATH_SIZE 65536
#define LOAD_ATTEMPTS 3

/* An entry of format 1, which had neither digests nor checks. */
typedef struct
{
  guint32 magic;
  guint32 path_size;
  gint64 busy_since;
  guint8 before[112];
  guint8 after[112];
} FirstEntry;

/* Journals hold these structs as they lie in memory, and those of every release must open. */
G_STATIC_ASSERT (sizeof (VmctlStoredEntry) == 328 && sizeof (FirstEntry) == 240
                 && sizeof (VmctlBlock) == 48 && G_BYTE_ORDER == G_LITTLE_ENDIAN);

static VmctlEntry *
remember (VmctlJournal *journal, const VmctlStoredEntry *stored, const char *name, gint64 offset)
{
  char *path = g_string_chunk_insert (journal->paths, name);
  VmctlEntry *entry = g_new (VmctlEntry, 1);
  VmctlEntry *older = vmctl_journal_find (journal, path);

  *entry = (VmctlEntry){ *stored, path, offset, older != NULL ? older->first : entry, older };
  g_ptr_array_add (journal->all, entry);
  g_hash_table_insert (journal->newest, path, entry);
  return entry;
}

static VmctlCheck
check_of (const void *data, gsize size)
{
  VmctlCheck check;
  VmctlDigest digest = vmctl_digest_of (data, size);

  memcpy (&check, &digest, sizeof check);
  return check;
}

static VmctlCheck
check_before (const VmctlStoredEntry *stored, const char *path)
{
  g_autoptr (GString) bytes =
      g_string_new_len ((const char *) stored, offsetof (VmctlStoredEntry, before_check));

  g_string_append_len (bytes, path, stored->path_size);
  return check_of (bytes->str, bytes->len);
}

static VmctlCheck
check_after (const VmctlStoredEntry *stored)
{
  gsize start = offsetof (VmctlStoredEntry, before_check);

  return check_of ((const char *) stored + start, offsetof (VmctlStoredEntry, after_check) - start);
}

static gboolean
is_same_check (VmctlCheck a, VmctlCheck b)
{
  return memcmp (&a, &b, sizeof a) == 0;
}

static gboolean
accept (VmctlJournal *journal, const VmctlStoredEntry *stored, const char *name, gsize offset)
{
  g_autofree char *path = g_strndup (name, stored->path_size);

  if (stored->before.size < 0 || stored->after.size < 0 || strlen (path) != stored->path_size
      || !vmctl_path_is_plain (path))
    return FALSE;
  vmctl_pool_note (journal->pool, &stored->before);
  vmctl_pool_note (journal->pool, &stored->after);
  remember (journal, stored, path, (gint64) offset);
  return TRUE;
}

/* Gives the size of the entry at @at, or 0 if there is none. */
static gsize
load_entry (VmctlJournal *journal, const GString *data, gsize at)
{
  VmctlStoredEntry stored;

  if (data->len - at < sizeof stored)
    return 0;
  memcpy (&stored, data->str + at, sizeof stored);

  const char *name = data->str + at + sizeof stored;

  if (stored.magic != MAGIC
      || stored.path_size > MIN (data->len - at - sizeof stored, MAX_PATH_SIZE)
      || !is_same_check (stored.before_check, check_before (&stored, name)))
    return 0;
  /* A running session's view may have been writing the entry just then, so read it again. */
  for (int attempt = 1; !is_same_check (stored.after_check, check_after (&stored)); attempt++)
    {
      gsize start = offsetof (VmctlStoredEntry, busy_since);

      if (attempt < LOAD_ATTEMPTS
          && vmctl_read_at (journal->entries, (char *) &stored + start, sizeof stored - start,
                            (gint64) (at + start)))
        continue;
      stored.after = stored.before;
      stored.busy_since = stored.turn = 0;
      journal->damaged = TRUE;
      g_hash_table_add (journal->lost, g_strndup (name, stored.path_size));
      break;
    }
  return accept (journal, &stored, name, at) ? sizeof stored + stored.path_size : 0;
}

static gsize
load_first_entry (VmctlJournal *journal, const GString *data, gsize at)
{
  FirstEntry old;

  if (data->len - at < sizeof old)
    return 0;
  memcpy (&old, data->str + at, sizeof old);

  VmctlStoredEntry stored = { MAGIC, old.path_size, .busy_since = old.busy_since };

  memcpy (&stored.before, old.before, offsetof (VmctlState, digest));
  memcpy (&stored.after, old.after, offsetof (VmctlState, digest));
  if (old.magic != FIRST_MAGIC || old.path_size > data->len - at - sizeof old
      || stored.before.size < 0 || stored.after.size < 0)
    return 0;
  journal->damaged |= !vmctl_pool_adopt (journal->pool, &stored.before);
  journal->damaged |= !vmctl_pool_adopt (journal->pool, &stored.after);
  return accept (journal, &stored, data->str + at + sizeof old, at) ? sizeof old + old.path_size
                                                                    : 0;
}

/* A missing file reads as an empty one. */
static GString *
read_whole (int fd)
{
  g_autoptr (GString) data = g_string_new (NULL);
  off_t size = fd >= 0 ? lseek (fd, 0, SEEK_END) : 0;

  g_string_set_size (data, (gsize) MAX (size, 0));
  return size >= 0 && vmctl_read_at (fd, data->str, data->len, 0) ? g_steal_pointer (&data) : NULL;
}

/* A name is written after its entry, so a kill can only leave the last entry without one. */
static void
find_lost (VmctlJournal *journal, const GString *names)
{
  g_autoptr (GHashTable) unnamed = g_hash_table_new (g_str_hash, g_str_equal);

  VMCTL_FOREACH (VmctlEntry, entry, journal->all)
    {
      int count = GPOINTER_TO_INT (g_hash_table_lookup (unnamed, entry->path));

      g_hash_table_insert (unnamed, entry->path, GINT_TO_POINTER (count + 1));
    }
  for (char *name = names->str; name + strlen (name) < names->str + names->len;
       name += strlen (name) + 1)
    {
      int count = GPOINTER_TO_INT (g_hash_table_lookup (unnamed, name));

      journal->names_size = (gint64) ((gsize) (name - names->str) + strlen (name) + 1);
      journal->damaged |= count == 0;
      if (count > 0)
        g_hash_table_insert (unnamed, name, GINT_TO_POINTER (count - 1));
      else if (vmctl_path_is_plain (name))
        g_hash_table_add (journal->lost, g_strdup (name));
    }
}

static gboolean
load (VmctlJournal *journal)
{
  /* The names are read first, so that even in a running session each has its entry. */
  g_autoptr (GString) names = read_whole (journal->names);
  g_autoptr (GString) data = names != NULL ? read_whole (journal->entries) : NULL;
  guint32 magic = 0;

  if (data == NULL)
    return FALSE;
  memcpy (&magic, data->str, MIN (data->len, sizeof magic));
  journal->is_first_format = magic == FIRST_MAGIC && names->len == 0;
  for (gsize at = 0; at < data->len;)
    {
      gsize size = (journal->is_first_format ? load_first_entry : load_entry) (journal, data, at);
      const char *next = memmem (data->str + at + 1, data->len - at - 1, "VMJ", size == 0 ? 3 : 0);

      /* Only an entry that a kill cut short may be unreadable, and that is the last. */
      journal->damaged |= size == 0 && (next != NULL || data->len - at > 2 * PATH_MAX);
      if (size > 0)
        journal->entries_size = (gint64) (at + size);
      at = size > 0 ? at + size : next != NULL ? (gsize) (next - data->str) : data->len;
    }
  find_lost (journal, names);
  errno = EPROTONOSUPPORT;
  return journal->all->len > 0 || magic <= MAGIC || (magic | FORMAT_BITS) != (MAGIC | FORMAT_BITS);
}

static gboolean
write_at (VmctlJournal *journal, int fd, const void *data, gsize size, gint64 offset)
{
  ssize_t count = pwrite (fd, data, size, offset);

  journal->dirty = TRUE;
  if (count >= 0 && (gsize) count < size)
    errno = ENOSPC;
  return count == (ssize_t) size;
}

static gboolean
append_entry (VmctlJournal *journal, VmctlStoredEntry *stored, const char *path)
{
  g_autoptr (GString) bytes = g_string_new (NULL);

  stored->before_check = check_before (stored, path);
  stored->after_check = check_after (stored);
  g_string_append (g_string_append_len (bytes, (const char *) stored, sizeof *stored), path);
  if (!write_at (journal, journal->entries, bytes->str, bytes->len, journal->entries_size)
      || (!journal->is_first_format
          && !write_at (journal, journal->names, path, stored->path_size + 1, journal->names_size)))
    return FALSE;
  journal->entries_size += (gint64) bytes->len;
  journal->names_size += journal->is_first_format ? 0 : stored->path_size + 1;
  return TRUE;
}

/* Rewrites a journal of format 1. Its entries get no names, so that one rename does it all. */
static gboolean
migrate (VmctlJournal *journal)
{
  static const char fresh[] = VMCTL_JOURNAL_ENTRIES ".new";

  vmctl_close (&journal->entries);
  journal->entries = openat (journal->dir, fresh, O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
  journal->entries_size = 0;
  VMCTL_FOREACH (VmctlEntry, entry, journal->all)
    {
      entry->offset = journal->entries_size;
      if (!append_entry (journal, &entry->stored, entry->path))
        return FALSE;
    }
  journal->is_first_format = FALSE;
  return fdatasync (journal->entries) == 0
         && renameat (journal->dir, fresh, journal->dir, VMCTL_JOURNAL_ENTRIES) == 0;
}

VmctlJournal *
vmctl_journal_open (const char *dir, gboolean writable, VmctlJournal *base)
{
  g_autoptr (VmctlJournal) journal = g_new0 (VmctlJournal, 1);
  int flags = (writable ? O_RDWR | O_CREAT : O_RDONLY) | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC;

  journal->paths = g_string_chunk_new (1 << 16);
  journal->all = g_ptr_array_new_with_free_func (g_free);
  journal->newest = g_hash_table_new (g_str_hash, g_str_equal);
  journal->lost = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  journal->dir = open (dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  journal->entries = openat (journal->dir, VMCTL_JOURNAL_ENTRIES, flags, 0600);
  journal->names = openat (journal->dir, VMCTL_JOURNAL_NAMES, flags, 0600);
  g_mutex_init (&journal->syncing);
  if (writable && (journal->entries < 0 || journal->names < 0))
    return NULL;
  journal->pool = vmctl_pool_open (journal->dir, dir, writable, base != NULL ? base->pool : NULL);
  return journal->pool != NULL && load (journal)
                 && (!writable || !journal->is_first_format || migrate (journal))
             ? g_steal_pointer (&journal)
             : NULL;
}

void
vmctl_journal_free (VmctlJournal *journal)
{
  g_clear_pointer (&journal->pool, vmctl_pool_free);
  vmctl_close (&journal->dir);
  vmctl_close (&journal->entries);
  vmctl_close (&journal->names);
  g_hash_table_unref (journal->newest);
  g_hash_table_unref (journal->lost);
  g_ptr_array_unref (journal->all);
  g_mutex_clear (&journal->syncing);
  g_string_chunk_free (journal->paths);
  g_free (journal);
}

VmctlJournal *
vmctl_journal_split_held (VmctlJournal *journal)
{
  static const char prefix[] = VMCTL_AREA_HELD "/";
  VmctlJournal *held = g_new (VmctlJournal, 1);
  gsize count = 0;
  g_autofree VmctlEntry **all = (VmctlEntry **) g_ptr_array_steal (journal->all, &count);

  *held = (VmctlJournal){ g_ptr_array_new (),
                          journal->damaged,
                          g_hash_table_new (g_str_hash, g_str_equal),
                          .entries = journal->entries,
                          .names = journal->names,
                          .pool = journal->pool,
                          .paths = journal->paths,
                          .newest = g_hash_table_new (g_str_hash, g_str_equal) };
  for (gsize i = 0; i < count; i++)
    {
      VmctlEntry *entry = all[i];

      if (!g_str_has_prefix (entry->path, prefix))
        {
          g_ptr_array_add (journal->all, entry);
          continue;
        }
      if (vmctl_journal_find (journal, entry->path) == entry)
        {
          g_hash_table_remove (journal->newest, entry->path);
          remember (held, &entry->stored, entry->path + strlen (prefix), entry->offset);
        }
      g_free (entry);
    }
  VMCTL_FOREACH_PAIR (path, unused, journal->lost)
    if (g_str_has_prefix (path, prefix))
      {
        g_hash_table_iter_steal (path_iter);
        g_hash_table_add (held->lost, (char *) path + strlen (prefix));
      }
  return held;
}

VmctlPool *
vmctl_journal_pool (VmctlJournal *journal)
{
  return journal->pool;
}

VmctlEntry *
vmctl_journal_find (VmctlJournal *journal, const char *path)
{
  return g_hash_table_lookup (journal->newest, path);
}

int
vmctl_entry_by_path (gconstpointer a, gconstpointer b)
{
  return strcmp ((*(VmctlEntry *const *) a)->path, (*(VmctlEntry *const *) b)->path);
}

GPtrArray *
vmctl_journal_list (VmctlJournal *journal)
{
  GPtrArray *list = g_ptr_array_new ();

  VMCTL_FOREACH (VmctlEntry, entry, journal->all)
    if (vmctl_journal_find (journal, entry->path) == entry)
      g_ptr_array_add (list, entry);
  g_ptr_array_sort (list, vmctl_entry_by_path);
  return list;
}

VmctlEntry *
vmctl_journal_add (VmctlJournal *journal, const char *path, const VmctlState *state, gint64 turn)
{
  VmctlStoredEntry stored = { MAGIC, (guint32) strlen (path), *state, .turn = turn,
                              .after = *state };
  gint64 offset = journal->entries_size;

  stored.before.origin = stored.after.origin = state->mode != 0 ? offset + 1 : 0;
  return append_entry (journal, &stored, path) ? remember (journal, &stored, path, offset) : NULL;
}

gboolean
vmctl_journal_update (VmctlJournal *journal, VmctlEntry *entry)
{
  entry->stored.after_check = check_after (&entry->stored);
  return write_at (journal, journal->entries, &entry->stored, sizeof entry->stored, entry->offset);
}

gboolean
vmctl_journal_keep (VmctlJournal *journal, int root, const char *path, VmctlState *state,
                    gint64 limit)
{
  g_auto (VmctlContent) content = VMCTL_NO_CONTENT;

  return !vmctl_state_has_bytes (state)
         || (vmctl_content_open (root, path, state, &content)
             && (journal->is_private != NULL && journal->is_private (path, &content, journal->data)
                     ? vmctl_pool_keep_private (journal->pool, &content, state, FALSE)
                     : vmctl_pool_keep (journal->pool, &content, state, limit)));
}

gboolean
vmctl_journal_read (VmctlJournal *journal, const VmctlState *state, VmctlContent *content)
{
  return vmctl_pool_read (journal->pool, state, content);
}

GBytes *
vmctl_journal_read_bytes (VmctlJournal *journal, const VmctlState *state, gint64 limit)
{
  g_auto (VmctlContent) content = VMCTL_NO_CONTENT;

  return state->size <= limit && vmctl_journal_read (journal, state, &content)
             ? vmctl_content_read (&content, limit)
             : NULL;
}

gboolean
vmctl_journal_is_synced (VmctlJournal *journal)
{
  return !journal->dirty;
}

/* Each file is synced after the one that it refers to. */
gboolean
vmctl_journal_sync (VmctlJournal *journal)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&journal->syncing);

  if (!atomic_exchange (&journal->dirty, FALSE)
      || (vmctl_pool_sync (journal->pool) && fdatasync (journal->entries) == 0
          && fdatasync (journal->names) == 0))
    return TRUE;
  journal->dirty = TRUE;
  return FALSE;
}
