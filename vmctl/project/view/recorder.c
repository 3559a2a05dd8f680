/* Writes the journal as the guest works. */
#include "project/view/recorder.h"

#include "project/journal/install-ends.h"

#include <errno.h>

#define SAVE_ATTEMPTS 3

static gpointer
file_key (const VmctlState *state)
{
  return GSIZE_TO_POINTER (state->inode ^ (state->device << 40));
}

static gboolean
is_file (const VmctlState *state)
{
  return state->mode != 0 && !S_ISDIR (state->mode);
}

VmctlRecorder *
vmctl_recorder_new (VmctlJournal *journal, int root)
{
  VmctlRecorder recorder = { journal, root, g_ptr_array_new (),
                             g_hash_table_new_full (NULL, NULL, NULL,
                                                    (GDestroyNotify) g_ptr_array_unref),
                             g_hash_table_new (NULL, NULL) };

  return g_memdup2 (&recorder, sizeof recorder);
}

/* The links of a file share its blocks. */
gint64
vmctl_recorder_weigh (const VmctlState *state)
{
  return state->mode == 0 ? 0
                          : VMCTL_BYTES_PER_NAME
                                + (is_file (state) ? state->allocated / MAX (state->links, 1) : 0);
}

static void
list_name (VmctlRecorder *recorder, VmctlEntry *entry)
{
  gpointer key = file_key (&entry->stored.after);

  if (!is_file (&entry->stored.after))
    return;
  if (!g_hash_table_contains (recorder->names, key))
    g_hash_table_insert (recorder->names, key, g_ptr_array_new ());
  g_ptr_array_add (g_hash_table_lookup (recorder->names, key), entry);
}

static void
unlist_name (VmctlRecorder *recorder, VmctlEntry *entry)
{
  gpointer key = file_key (&entry->stored.after);
  GPtrArray *names = g_hash_table_lookup (recorder->names, key);

  if (names != NULL && g_ptr_array_remove_fast (names, entry) && names->len == 0)
    g_hash_table_remove (recorder->names, key);
}

/* The host may be writing the file at this moment, so its state is read again afterwards. */
static VmctlEntry *
save (VmctlRecorder *recorder, const char *path, VmctlState *state, gint64 turn)
{
  for (int attempt = 1;; attempt++)
    {
      VmctlState again;
      gboolean kept =
          vmctl_journal_keep (recorder->journal, recorder->root, path, state, G_MAXINT64);
      int failure = errno;

      if (!vmctl_state_read (recorder->root, path, &again))
        return NULL;
      if (attempt == SAVE_ATTEMPTS || vmctl_state_untouched (state, &again))
        {
          errno = failure;
          return kept ? vmctl_journal_add (recorder->journal, path, state, turn) : NULL;
        }
      *state = again;
    }
}

/* Saves @now as the newest entry of @path, in place of @older. */
static VmctlEntry *
save_anew (VmctlRecorder *recorder, VmctlEntry *older, const char *path, VmctlState *now,
           gint64 turn)
{
  VmctlEntry *entry = save (recorder, path, now, turn);

  if (entry == NULL)
    return NULL;
  if (older != NULL)
    unlist_name (recorder, older);
  list_name (recorder, entry);
  return entry;
}

static gboolean
begin_state (VmctlRecorder *recorder, const char *path, VmctlState *now)
{
  VmctlEntry *entry = vmctl_journal_find (recorder->journal, path);

  if (entry != NULL && entry->stored.busy_since != 0)
    return TRUE;
  if (entry == NULL || !vmctl_state_untouched (&entry->stored.after, now))
    entry = save_anew (recorder, entry, path, now, entry != NULL ? entry->stored.turn : 0);
  if (entry == NULL)
    return FALSE;
  entry->stored.busy_since = g_get_real_time ();
  g_ptr_array_add (recorder->begun, entry);
  return vmctl_journal_update (recorder->journal, entry);
}

gboolean
vmctl_recorder_observe (VmctlRecorder *recorder, const char *path, gint64 turn)
{
  VmctlEntry *entry = vmctl_journal_find (recorder->journal, path);
  VmctlState now;

  if (!vmctl_state_read (recorder->root, path, &now))
    return FALSE;
  if (entry != NULL && entry->stored.busy_since != 0 && entry->stored.turn != 0)
    return TRUE;
  /* What the guest did before the folder became a repository belongs to its first turn. */
  if (entry != NULL && entry->stored.turn == 0
      && vmctl_state_untouched (&entry->stored.after, &now))
    {
      entry->stored.turn = turn;
      if (entry->stored.after.content == 0
          && !vmctl_journal_keep (recorder->journal, recorder->root, path, &entry->stored.after,
                                  G_MAXINT64))
        return FALSE;
    }
  else
    entry = save_anew (recorder, entry, path, &now, turn);
  return entry != NULL && vmctl_journal_update (recorder->journal, entry);
}

static gboolean
still_names (VmctlRecorder *recorder, const VmctlEntry *entry, const VmctlState *file,
             VmctlState *now)
{
  return vmctl_state_read (recorder->root, entry->path, now) && now->mode != 0
         && file_key (now) == file_key (file);
}

gboolean
vmctl_recorder_begin_file (VmctlRecorder *recorder, const VmctlState *file)
{
  GPtrArray *listed = g_hash_table_lookup (recorder->names, file_key (file));
  g_autofree VmctlEntry **names =
      listed != NULL ? g_memdup2 (listed->pdata, listed->len * sizeof (gpointer)) : NULL;
  VmctlState now;

  /* Through a copy of the list, since to begin a name may take it off the list. */
  for (guint i = listed != NULL ? listed->len : 0; i-- > 0;)
    if (names[i]->stored.busy_since == 0 && still_names (recorder, names[i], file, &now)
        && !begin_state (recorder, names[i]->path, &now))
      return FALSE;
  return TRUE;
}

gboolean
vmctl_recorder_begin (VmctlRecorder *recorder, const char *path)
{
  VmctlState now;

  return vmctl_state_read (recorder->root, path, &now) && begin_state (recorder, path, &now)
         && (!is_file (&now) || now.links == 1 || vmctl_recorder_begin_file (recorder, &now));
}

gboolean
vmctl_recorder_note_folder (VmctlRecorder *recorder, const char *path)
{
  VmctlState now;

  return vmctl_journal_find (recorder->journal, path) != NULL
         || (vmctl_state_read (recorder->root, path, &now)
             && save (recorder, path, &now, 0) != NULL);
}

void
vmctl_recorder_end (VmctlRecorder *recorder, gboolean wrote, gboolean succeeded)
{
  g_autoptr (GHashTable) earlier = g_hash_table_new_full (NULL, NULL, NULL, g_free);
  int failure = errno;

  VMCTL_FOREACH (VmctlEntry, entry, recorder->begun)
    {
      VmctlState was = entry->stored.after;

      /* A draft lasts only while its own entry needs it. */
      was.content = entry->stored.turn != 0 && was.content < 0 ? 0 : was.content;
      if (is_file (&was))
        g_hash_table_insert (earlier, file_key (&was), g_memdup2 (&was, sizeof was));
      unlist_name (recorder, entry);
    }
  VMCTL_FOREACH (VmctlEntry, entry, recorder->begun)
    {
      VmctlState now;

      /* A file that has appeared though the operation failed is the host's. */
      if ((succeeded || entry->stored.after.mode != 0)
          && vmctl_state_read (recorder->root, entry->path, &now))
        {
          const VmctlState *was =
              is_file (&now) ? g_hash_table_lookup (earlier, file_key (&now)) : NULL;

          /* A file that only moved, or changed its mode, need not be kept twice. */
          now.origin = was != NULL ? was->origin : 0;
          if (was != NULL && !wrote && was->size == now.size)
            {
              now.content = was->content;
              now.digest = was->digest;
            }
          recorder->growth +=
              vmctl_recorder_weigh (&now) - vmctl_recorder_weigh (&entry->stored.after);
          entry->stored.after = now;
        }
      entry->stored.busy_since = 0;
      list_name (recorder, entry);
      /* If this fails, the entry stays busy on disk, as after a crash. */
      vmctl_journal_update (recorder->journal, entry);
      if (succeeded)
        vmctl_install_end_note (recorder->journal, entry);
    }
  g_ptr_array_set_size (recorder->begun, 0);
  errno = failure;
}

void
vmctl_recorder_keep_merged (VmctlRecorder *recorder, const char *path, const VmctlContent *content,
                            const VmctlState *earlier)
{
  VmctlEntry *entry = vmctl_journal_find (recorder->journal, path);
  VmctlPool *pool = vmctl_journal_pool (recorder->journal);

  if (entry->stored.before.mode != 0 && entry->stored.after.size == content->size
      && vmctl_pool_keep_private (pool, content, &entry->stored.after, TRUE)
      && vmctl_journal_update (recorder->journal, entry))
    vmctl_pool_drop_draft (pool, earlier);
}

const VmctlEntry *
vmctl_recorder_left (VmctlRecorder *recorder, const char *path, const VmctlState *now)
{
  const VmctlEntry *entry = vmctl_journal_find (recorder->journal, path);

  return entry != NULL && entry->stored.after.inode == now->inode
                 && vmctl_state_untouched (&entry->stored.after, now)
             ? entry
             : NULL;
}

void
vmctl_recorder_note_link (VmctlRecorder *recorder, const VmctlState *file)
{
  g_hash_table_add (recorder->linked, file_key (file));
}

/* NULL unless the guest has linked the file. */
static GPtrArray *
linked_names (VmctlRecorder *recorder, const VmctlState *file)
{
  return g_hash_table_contains (recorder->linked, file_key (file))
             ? g_hash_table_lookup (recorder->names, file_key (file))
             : NULL;
}

gboolean
vmctl_recorder_host_changed_link (VmctlRecorder *recorder, const VmctlState *file)
{
  GPtrArray *names = linked_names (recorder, file);

  for (guint i = 0; names != NULL && i < names->len; i++)
    if (vmctl_state_untouched (&((const VmctlEntry *) names->pdata[i])->stored.after, file))
      return FALSE;
  return names != NULL;
}

GPtrArray *
vmctl_recorder_list_links (VmctlRecorder *recorder, const VmctlState *file)
{
  GPtrArray *names = linked_names (recorder, file);
  GPtrArray *paths = g_ptr_array_new ();
  VmctlState now;

  for (guint i = 0; names != NULL && i < names->len; i++)
    if (still_names (recorder, names->pdata[i], file, &now))
      g_ptr_array_add (paths, ((VmctlEntry *) names->pdata[i])->path);
  return paths;
}

gboolean
vmctl_recorder_owns_links (VmctlRecorder *recorder, const VmctlState *file)
{
  g_autoptr (GPtrArray) paths = vmctl_recorder_list_links (recorder, file);

  return paths->len >= file->links;
}

gboolean
vmctl_recorder_adopt (VmctlRecorder *recorder, VmctlEntry *entry)
{
  VmctlState now;

  if (!vmctl_state_read (recorder->root, entry->path, &now))
    return FALSE;
  now.content = entry->stored.after.content;
  now.digest = entry->stored.after.digest;
  now.origin = entry->stored.after.origin;
  entry->stored.after = now;
  list_name (recorder, entry);
  return vmctl_journal_update (recorder->journal, entry);
}

void
vmctl_recorder_mark (VmctlRecorder *recorder, const char *place, VmctlHold hold)
{
  VmctlEntry *entry = vmctl_journal_find (recorder->journal, place);

  if (entry == NULL || entry->stored.turn == hold)
    return;
  entry->stored.turn = hold;
  vmctl_journal_update (recorder->journal, entry);
}

void
vmctl_recorder_retire (VmctlRecorder *recorder, const char *place)
{
  VmctlEntry *entry = vmctl_journal_find (recorder->journal, place);

  if (entry == NULL)
    return;
  unlist_name (recorder, entry);
  entry->stored.after = entry->stored.before;
  vmctl_journal_update (recorder->journal, entry);
}

void
vmctl_recorder_rebase (VmctlRecorder *recorder, const char *place, GBytes *found)
{
  VmctlEntry *older = vmctl_journal_find (recorder->journal, place);
  g_auto (VmctlContent) content =
      found != NULL ? vmctl_content_of_bytes (g_bytes_ref (found)) : VMCTL_NO_CONTENT;
  guint32 mode =
      older->stored.before.mode != 0 ? older->stored.before.mode : older->stored.after.mode;
  VmctlState before = { found != NULL ? mode : 0, .size = content.size };
  VmctlEntry *entry =
      content.size == 0
              || vmctl_pool_keep (vmctl_journal_pool (recorder->journal), &content, &before,
                                  G_MAXINT64)
          ? vmctl_journal_add (recorder->journal, place, &before, older->stored.turn)
          : NULL;

  if (entry == NULL)
    return;
  unlist_name (recorder, older);
  entry->stored.after = older->stored.after;
  list_name (recorder, entry);
  vmctl_journal_update (recorder->journal, entry);
}
