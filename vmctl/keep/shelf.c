/* One session's dealings with the kept files on the host. */
#include "keep/shelf.h"

#include "base/crypto.h"
#include "base/fd.h"
#include "base/files.h"
#include "base/units.h"
#include "keep/pattern.h"

#include <fcntl.h>
#include <fts.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>

/* Of one project's transcripts: what a start brings back, newest first, and what is stored. */
#define MAX_RESTORED_BYTES (128 * VMCTL_MIB)
#define MAX_RESTORED_FILES 2000
#define MAX_STORED_BYTES (2 * VMCTL_GIB)
/* Of one session. */
#define MAX_NEW_FILES 2000
#define MAX_REFUSALS 100
/* What a file, and each folder made for it, takes beside its content. */
#define OVERHEAD 4096

struct Shelf
{
  const char *top;
  const VmctlKeptRules *rules;
  VmctlReportFunc log;

  GHashTable *seen; /* By path, the digest of what the guest last had. */
  GHashTable *logged;
  GHashTable *aside; /* By path, where a file goes that another session has changed. */
  guint new_files;
  guint refusals;
  gint64 stored;
};

typedef struct
{
  char *path;
  gint64 time;
  gint64 size;
} Stored;

Shelf *
shelf_new (const char *top, const VmctlKeptRules *rules, VmctlReportFunc log)
{
  Shelf shelf = { top,
                  rules,
                  log,
                  g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free),
                  g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL),
                  g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free) };

  return g_memdup2 (&shelf, sizeof shelf);
}

void
shelf_free (Shelf *shelf)
{
  g_hash_table_unref (shelf->seen);
  g_hash_table_unref (shelf->logged);
  g_hash_table_unref (shelf->aside);
  g_free (shelf);
}

/* Logs once for each path and action, however often the guest writes. */
static void
note (Shelf *shelf, const char *path, VmctlEvent *event)
{
  g_autofree char *shown = g_strconcat ("~/", path, NULL);

  event->type = VMCTL_EVENT_KEEP;
  event->path = shown;
  if (g_hash_table_add (shelf->logged, g_strdup_printf ("%u %s", event->action, path)))
    shelf->log (event, NULL);
}

/* Gives FALSE. A file is IGNORED by design; FAILED loses what the user would expect to be kept. */
static gboolean
turn_down (Shelf *shelf, const char *path, VmctlAction action, const char *reason)
{
  guint before = g_hash_table_size (shelf->logged);

  if (shelf->refusals < MAX_REFUSALS * (action == VMCTL_ACTION_FAILED ? 2 : 1))
    note (shelf, path, &(VmctlEvent){ .action = action, .reason = reason });
  shelf->refusals += g_hash_table_size (shelf->logged) - before;
  return FALSE;
}

/* A file that came back into the memory by this way would have got past undo and review. */
static gboolean
is_transcript (const Shelf *shelf, const char *path)
{
  return !vmctl_kept_is_login ((const char *const *) shelf->rules->host_files, path)
         && !vmctl_kept_is_memory ((const char *const *) shelf->rules->keep_memory, path)
         && vmctl_kept_is_transcript ((const char *const *) shelf->rules->keep_project,
                                      (const char *const *) shelf->rules->never, path);
}

static gboolean
send_file (Shelf *shelf, int fd, const char *part, const char *path)
{
  g_autofree char *file = vmctl_path (shelf->top, part, path);
  g_autoptr (GString) content = vmctl_read_file (file, VMCTL_KEPT_MAX_FILE, NULL);
  struct stat status;

  if (content == NULL || stat (file, &status) < 0)
    return TRUE;

  char *digest = vmctl_digest (content->str, content->len);

  g_hash_table_insert (shelf->seen, g_strdup (path), digest);
  note (shelf, path, &(VmctlEvent){ .action = VMCTL_ACTION_RESTORED, .digest = digest });
  return vmctl_kept_send (fd, VMCTL_FRAME_DATA, (guint32) status.st_mtime, path,
                          (VmctlBytes){ content->str, content->len });
}

static gboolean
send_login_files (Shelf *shelf, int fd)
{
  guint32 now = (guint32) (g_get_real_time () / G_USEC_PER_SEC);

  VMCTL_FOREACH (VmctlNamedText, file, shelf->rules->login_files)
    {
      const char *path = file->name + strlen ("~/");
      g_autofree char *digest = vmctl_digest (file->text, strlen (file->text));

      note (shelf, path, &(VmctlEvent){ .action = VMCTL_ACTION_GIVEN, .digest = digest });
      if (!vmctl_kept_send (fd, VMCTL_FRAME_DATA, now, path,
                            (VmctlBytes){ file->text, strlen (file->text) }))
        return FALSE;
    }
  return TRUE;
}

static int
newest_first (gconstpointer one, gconstpointer other)
{
  gint64 difference = ((const Stored *) other)->time - ((const Stored *) one)->time;

  return (difference > 0) - (difference < 0);
}

static void
clear_stored (gpointer stored)
{
  g_free (((Stored *) stored)->path);
}

/* Also counts the space that the transcripts take. */
static GArray *
list_transcripts (Shelf *shelf)
{
  g_autofree char *root = vmctl_path (shelf->top, "project");
  FTS *walk = fts_open ((char *[]){ root, NULL }, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
  GArray *files = g_array_new (FALSE, FALSE, sizeof (Stored));
  const FTSENT *entry = NULL;

  g_array_set_clear_func (files, clear_stored);
  while (walk != NULL && (entry = fts_read (walk)) != NULL)
    {
      const char *path = entry->fts_path + strlen (root) + 1;

      shelf->stored += OVERHEAD + (entry->fts_info == FTS_F ? entry->fts_statp->st_size : 0);
      if (entry->fts_info == FTS_F && !g_str_has_suffix (path, "~") && is_transcript (shelf, path))
        g_array_append_vals (
            files,
            &(Stored){ g_strdup (path), entry->fts_statp->st_mtime, entry->fts_statp->st_size }, 1);
    }
  g_clear_pointer (&walk, fts_close);
  g_array_sort (files, newest_first);
  return files;
}

static gboolean
send_watch_list (const Shelf *shelf, int fd)
{
  vmctl_autobuffer VmctlBuffer fields = { 0 };

  for (GStrv entry = shelf->rules->keep; *entry != NULL; entry++)
    vmctl_fields_add (&fields, "urgent", *entry + strlen ("~/"));
  for (GStrv entry = shelf->rules->keep_project; *entry != NULL; entry++)
    {
      g_autofree char *name = NULL;
      g_autofree char *root = vmctl_kept_root (*entry, &name);

      vmctl_fields_add (&fields, "root", root);
      vmctl_fields_add (&fields, "name", name);
    }
  return vmctl_kept_send (fd, VMCTL_FRAME_CALL, 0, NULL, vmctl_buffer_bytes (&fields));
}

gboolean
shelf_hand_out (Shelf *shelf, int fd)
{
  g_autoptr (GArray) transcripts = list_transcripts (shelf);
  gint64 bytes = 0;

  for (GStrv entry = shelf->rules->keep; *entry != NULL; entry++)
    if (!send_file (shelf, fd, "login", *entry + strlen ("~/")))
      return FALSE;
  for (guint i = 0; !shelf->rules->fresh && i < transcripts->len; i++)
    {
      const Stored *file = &g_array_index (transcripts, Stored, i);

      bytes += file->size;
      if (bytes > MAX_RESTORED_BYTES || i == MAX_RESTORED_FILES)
        {
          turn_down (shelf, file->path, VMCTL_ACTION_IGNORED,
                     "it and the older ones stay on the host, to keep the start quick");
          break;
        }
      if (!send_file (shelf, fd, "project", file->path))
        return FALSE;
    }
  return send_login_files (shelf, fd) && send_watch_list (shelf, fd);
}

/* Whether the host's @file is not what the guest last had, as after another session wrote or
 * removed it. */
static gboolean
has_moved_on (Shelf *shelf, const char *path, const char *file)
{
  const char *seen = g_hash_table_lookup (shelf->seen, path);
  g_autofree char *digest = vmctl_digest_file (file, NULL);

  return g_strcmp0 (digest != NULL ? digest : "", seen != NULL ? seen : "") != 0;
}

/* Where the guest's version of @file goes. If another session has changed @file, the version goes
 * beside it, under a name that ends in "~" and so is never handed out. */
static const char *
choose_place (Shelf *shelf, const char *path, const char *file)
{
  char *aside = g_hash_table_lookup (shelf->aside, path);

  if (aside != NULL || !has_moved_on (shelf, path, file))
    return aside != NULL ? aside : file;
  aside = g_strconcat (file, "~", NULL);
  for (guint number = 2; g_file_test (aside, G_FILE_TEST_EXISTS); number++)
    {
      g_free (aside);
      aside = g_strdup_printf ("%s~%u~", file, number);
    }
  g_hash_table_insert (shelf->aside, g_strdup (path), aside);
  return aside;
}

static gboolean
save (Shelf *shelf, const char *path, const char *place, guint32 time, VmctlBytes content)
{
  struct timespec when = { MIN (time, g_get_real_time () / G_USEC_PER_SEC) };
  g_autofree char *name = g_path_get_basename (place);
  g_autoptr (GError) error = NULL;

  if (!vmctl_write_file (place, content.data, (gssize) content.size, &error))
    return turn_down (shelf, path, VMCTL_ACTION_FAILED, error->message);
  utimensat (AT_FDCWD, place, (struct timespec[]){ when, when }, 0);
  if (g_hash_table_contains (shelf->aside, path))
    note (shelf, path, &(VmctlEvent){ .action = VMCTL_ACTION_SET_ASIDE, .name = name });
  else
    note (shelf, path, &(VmctlEvent){ .action = VMCTL_ACTION_SAVED });
  return TRUE;
}

/* take_login() and take_transcript() give whether the shelf now has what the guest has. */
static gboolean
take_login (Shelf *shelf, const char *path, const char *file, const VmctlFrame *frame,
            VmctlBytes content)
{
  for (GStrv stand_in = shelf->rules->stand_ins; *stand_in != NULL; stand_in++)
    if (memmem (content.data, content.size, *stand_in, strlen (*stand_in)) != NULL)
      return turn_down (shelf, path, VMCTL_ACTION_IGNORED,
                        "it holds a stand-in, which means nothing to another session");
  if (frame->type == VMCTL_FRAME_CLOSE || content.size > VMCTL_KEPT_MAX_LOGIN)
    return turn_down (shelf, path, VMCTL_ACTION_FAILED, "it is larger than 1M");
  if (frame->type == VMCTL_FRAME_DATA)
    return save (shelf, path, choose_place (shelf, path, file), frame->id, content);
  if (g_hash_table_contains (shelf->aside, path) || has_moved_on (shelf, path, file)
      || unlink (file) < 0)
    return FALSE;
  note (shelf, path, &(VmctlEvent){ .action = VMCTL_ACTION_REMOVED });
  return TRUE;
}

/* Nothing that a guest does removes a transcript. */
static gboolean
take_transcript (Shelf *shelf, const char *path, const char *file, const VmctlFrame *frame,
                 VmctlBytes content)
{
  const char *place = choose_place (shelf, path, file);
  g_auto (GStrv) names = g_strsplit (path, "/", -1);
  struct stat old = { 0 };
  gint64 freed = stat (place, &old) == 0 ? old.st_size : -(gint64) g_strv_length (names) * OVERHEAD;

  if (frame->type == VMCTL_FRAME_CLOSE)
    return turn_down (shelf, path, VMCTL_ACTION_FAILED, "it is larger than 64M");
  if (shelf->stored + (gint64) content.size - freed > MAX_STORED_BYTES)
    return turn_down (shelf, path, VMCTL_ACTION_FAILED,
                      "this project's conversations have reached 2G; `vmctl agent logout "
                      "--conversations` clears them");
  if (!save (shelf, path, place, frame->id, content))
    return FALSE;
  shelf->stored += (gint64) content.size - freed;
  return TRUE;
}

/* Without the lock, two sessions could each find a file unchanged, and then both write it. The lock
 * is on the folder itself, since any name in the folder may be a kept file's. */
static gboolean
take_locked (Shelf *shelf, gboolean is_login, const char *path, const VmctlFrame *frame,
             VmctlBytes content)
{
  g_autofree char *dir = vmctl_path (shelf->top, is_login ? "login" : "project");
  g_autofree char *file = vmctl_path (dir, path);
  vmctl_autofd int lock = open (dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

  if (lock >= 0)
    TEMP_FAILURE_RETRY (flock (lock, LOCK_EX));
  return (is_login ? take_login : take_transcript) (shelf, path, file, frame, content);
}

void
shelf_take (Shelf *shelf, const VmctlFrame *frame)
{
  VmctlBytes content = { 0 };
  const char *path = vmctl_kept_split (frame, &content);

  if (path == NULL
      || (frame->type != VMCTL_FRAME_DATA && frame->type != VMCTL_FRAME_END
          && frame->type != VMCTL_FRAME_CLOSE))
    return;

  gboolean is_login = vmctl_kept_is_login ((const char *const *) shelf->rules->keep, path);
  g_autofree char *digest =
      frame->type == VMCTL_FRAME_DATA ? vmctl_digest (content.data, content.size) : g_strdup ("");
  const char *seen = g_hash_table_lookup (shelf->seen, path);

  /* A file that comes back unchanged must not undo what another session has saved since. */
  if (g_strcmp0 (digest, seen) == 0 || (!is_login && frame->type == VMCTL_FRAME_END))
    return;
  if (!is_login && (g_str_has_suffix (path, "~") || !is_transcript (shelf, path)))
    turn_down (shelf, path, VMCTL_ACTION_IGNORED, "it is not a transcript");
  else if (!is_login && seen == NULL && shelf->new_files >= MAX_NEW_FILES)
    turn_down (shelf, path, VMCTL_ACTION_FAILED, "the session has made too many files");
  else if (take_locked (shelf, is_login, path, frame, content))
    {
      shelf->new_files += !is_login && seen == NULL ? 1 : 0;
      g_hash_table_insert (shelf->seen, g_strdup (path), g_steal_pointer (&digest));
    }
}
