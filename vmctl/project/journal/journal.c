/* The journal as it is stored. */
#include "project/journal/journal.h"

#include "base/fd.h"
#include "base/files.h"
#include "project/layout.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>

/* "VMJ1": the last letter is the format. */
#define MAGIC 0x314a4d56
#define FORMAT_BITS 0xff000000
#define SMALL_SIZE (128 << 10)

/* Journals hold it as it lies in memory, and those of every release must open. So too, SMALL_SIZE
 * may never be lowered. */
G_STATIC_ASSERT (sizeof (VmctlStoredEntry) == 240 && G_BYTE_ORDER == G_LITTLE_ENDIAN);

struct VmctlJournal
{
  char *path;
  int dir;
  int entries;
  int contents;
  gint64 entries_size;
  gint64 contents_size;
  gint64 last_large;
  /* For syncing, which may be another thread's job. */
  GMutex syncing;
  _Atomic gint64 last_whole_large;
  gint64 last_synced_large;
  _Atomic gboolean dirty;
  gboolean dir_synced;
  GPtrArray *all;
  GHashTable *newest;
};

static void
free_entry (gpointer data)
{
  VmctlEntry *entry = data;

  g_free (entry->path);
  g_free (entry);
}

/* Takes @path. */
static VmctlEntry *
remember (VmctlJournal *journal, const VmctlStoredEntry *stored, char *path)
{
  VmctlEntry *entry = g_new (VmctlEntry, 1);
  const VmctlEntry *older = vmctl_journal_find (journal, path);

  *entry =
      (VmctlEntry){ *stored, path, journal->entries_size, older != NULL ? older->first : entry };
  g_ptr_array_add (journal->all, entry);
  g_hash_table_insert (journal->newest, path, entry);
  journal->entries_size += (gint64) (sizeof *stored + stored->path_size);
  return entry;
}

static gboolean
is_plain_path (const char *path)
{
  g_autofree char *framed = g_strconcat ("/", path, "/", NULL);

  return strstr (framed, "//") == NULL && strstr (framed, "/./") == NULL
         && strstr (framed, "/../") == NULL;
}

static gboolean
load (VmctlJournal *journal)
{
  g_autoptr (GMappedFile) file = g_mapped_file_new_from_fd (journal->entries, FALSE, NULL);
  VmctlStoredEntry stored;

  if (file == NULL)
    return FALSE;

  const char *data = g_mapped_file_get_contents (file);
  gsize size = g_mapped_file_get_length (file);

  for (gsize at = 0; size - at >= sizeof stored; at = (gsize) journal->entries_size)
    {
      memcpy (&stored, data + at, sizeof stored);
      errno = EPROTONOSUPPORT;
      if (stored.magic > MAGIC && (stored.magic | FORMAT_BITS) == (MAGIC | FORMAT_BITS))
        return FALSE;
      if (stored.magic != MAGIC || stored.path_size > size - at - sizeof stored
          || stored.before.size < 0 || stored.after.size < 0)
        break;

      g_autofree char *path = g_strndup (data + at + sizeof stored, stored.path_size);

      if (!is_plain_path (path))
        break;
      remember (journal, &stored, g_steal_pointer (&path));
    }
  return TRUE;
}

VmctlJournal *
vmctl_journal_open (const char *dir, gboolean writable)
{
  g_autoptr (VmctlJournal) journal = g_new0 (VmctlJournal, 1);
  int flags = (writable ? O_RDWR | O_CREAT : O_RDONLY) | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC;

  journal->path = g_strdup (dir);
  journal->all = g_ptr_array_new_with_free_func (free_entry);
  journal->newest = g_hash_table_new (g_str_hash, g_str_equal);
  journal->dir = open (dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  journal->contents = openat (journal->dir, "contents", flags, 0600);
  journal->entries = openat (journal->dir, VMCTL_JOURNAL_ENTRIES, flags, 0600);
  journal->contents_size = lseek (journal->contents, 0, SEEK_END);
  g_mutex_init (&journal->syncing);
  return journal->contents >= 0 && journal->entries >= 0 && load (journal)
             ? g_steal_pointer (&journal)
             : NULL;
}

void
vmctl_journal_free (VmctlJournal *journal)
{
  vmctl_close (&journal->dir);
  vmctl_close (&journal->entries);
  vmctl_close (&journal->contents);
  g_hash_table_unref (journal->newest);
  g_ptr_array_unref (journal->all);
  g_mutex_clear (&journal->syncing);
  g_free (journal->path);
  g_free (journal);
}

VmctlEntry *
vmctl_journal_find (VmctlJournal *journal, const char *path)
{
  return g_hash_table_lookup (journal->newest, path);
}

static int
by_path (gconstpointer a, gconstpointer b)
{
  return strcmp ((*(VmctlEntry *const *) a)->path, (*(VmctlEntry *const *) b)->path);
}

GPtrArray *
vmctl_journal_list (VmctlJournal *journal)
{
  GPtrArray *list = g_ptr_array_new ();

  for (guint i = 0; i < journal->all->len; i++)
    {
      VmctlEntry *entry = journal->all->pdata[i];

      if (vmctl_journal_find (journal, entry->path) == entry)
        g_ptr_array_add (list, entry);
    }
  g_ptr_array_sort (list, by_path);
  return list;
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

VmctlEntry *
vmctl_journal_add (VmctlJournal *journal, const char *path, const VmctlState *state)
{
  VmctlStoredEntry stored = { MAGIC, (guint32) strlen (path), 0, *state, *state };
  g_autoptr (GString) bytes = g_string_new (NULL);

  stored.before.origin = stored.after.origin = state->mode != 0 ? journal->entries_size + 1 : 0;
  g_string_append (g_string_append_len (bytes, (const char *) &stored, sizeof stored), path);
  return write_at (journal, journal->entries, bytes->str, bytes->len, journal->entries_size)
             ? remember (journal, &stored, g_strdup (path))
             : NULL;
}

gboolean
vmctl_journal_update (VmctlJournal *journal, const VmctlEntry *entry)
{
  return write_at (journal, journal->entries, &entry->stored, sizeof entry->stored, entry->offset);
}

typedef struct
{
  char text[32];
} LargeName;

static LargeName
large_name (gint64 number)
{
  LargeName name;

  g_snprintf (name.text, sizeof name.text, "large-%" G_GINT64_FORMAT, number);
  return name;
}

static gboolean
fits (VmctlJournal *journal, gint64 bytes, gint64 limit)
{
  gint64 spare = vmctl_free_space (journal->path) - VMCTL_JOURNAL_RESERVE;

  errno = bytes > limit ? EFBIG : ENOSPC;
  return bytes <= MIN (limit, spare);
}

static gboolean
keep_large (VmctlJournal *journal, const VmctlContent *content, gint64 on_disk, gint64 limit,
            VmctlState *state)
{
  vmctl_autofd int fd = -1;

  do
    fd = openat (journal->dir, large_name (++journal->last_large).text,
                 O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
  while (fd < 0 && errno == EEXIST);

  if (fd >= 0
      && (vmctl_content_clone (content, fd)
          || (fits (journal, on_disk, limit) && vmctl_content_copy (content, fd))))
    {
      state->content = -journal->last_large;
      journal->last_whole_large = journal->last_large;
      journal->dirty = TRUE;
      return TRUE;
    }

  int failure = errno;

  unlinkat (journal->dir, large_name (journal->last_large).text, 0);
  errno = failure;
  return FALSE;
}

gboolean
vmctl_journal_keep (VmctlJournal *journal, int root, const char *path, VmctlState *state,
                    gint64 limit)
{
  g_auto (VmctlContent) content = VMCTL_NO_CONTENT;
  struct stat status;

  if (!vmctl_state_has_bytes (state))
    return TRUE;
  if (!vmctl_content_open (root, path, state, &content) || fstat (content.fd, &status) < 0)
    return FALSE;
  if (content.size > SMALL_SIZE || status.st_blocks * 512 + 4096 < content.size)
    return keep_large (journal, &content, status.st_blocks * 512, limit, state);
  /* With no limit, the write itself finds a full disk, and saves the view a call for each file. */
  if (limit != G_MAXINT64 && !fits (journal, content.size, limit))
    return FALSE;

  g_autoptr (GBytes) bytes = vmctl_content_read (&content, SMALL_SIZE);

  if (bytes == NULL
      || !write_at (journal, journal->contents, g_bytes_get_data (bytes, NULL),
                    g_bytes_get_size (bytes), journal->contents_size))
    return FALSE;
  state->content = journal->contents_size + 1;
  state->size = content.size;
  journal->contents_size += content.size;
  return TRUE;
}

gboolean
vmctl_journal_read (VmctlJournal *journal, const VmctlState *state, VmctlContent *content)
{
  *content = VMCTL_NO_CONTENT;
  if (!vmctl_state_has_bytes (state))
    return TRUE;
  errno = ENODATA;
  if (state->content > 0 && state->size <= SMALL_SIZE && state->content < G_MAXINT64 - SMALL_SIZE)
    *content = (VmctlContent){ vmctl_dup (journal->contents), state->content - 1, state->size };
  else if (state->content < 0 && state->content > G_MININT64)
    *content = (VmctlContent){ vmctl_open_beneath (journal->dir, large_name (-state->content).text,
                                                   O_RDONLY | O_NONBLOCK),
                               0, state->size };
  return content->fd >= 0;
}

gboolean
vmctl_journal_is_synced (VmctlJournal *journal)
{
  return !journal->dirty;
}

/* The entries go last, since they refer to the rest. */
static gboolean
sync_files (VmctlJournal *journal)
{
  for (gint64 last = journal->last_whole_large; journal->last_synced_large < last;
       journal->last_synced_large++)
    {
      vmctl_autofd int fd = openat (journal->dir, large_name (journal->last_synced_large + 1).text,
                                    O_RDONLY | O_CLOEXEC);

      journal->dir_synced = FALSE;
      if (fd >= 0 && fdatasync (fd) < 0)
        return FALSE;
    }
  journal->dir_synced = journal->dir_synced || fsync (journal->dir) == 0;
  return journal->dir_synced && fdatasync (journal->contents) == 0
         && fdatasync (journal->entries) == 0;
}

gboolean
vmctl_journal_sync (VmctlJournal *journal)
{
  G_GNUC_UNUSED g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&journal->syncing);

  if (!atomic_exchange (&journal->dirty, FALSE) || sync_files (journal))
    return TRUE;
  journal->dirty = TRUE;
  return FALSE;
}
