/* Turns a journal into changes: finds the renames, the traits that flags go by, and the patches. */
#include "base/files.h"
#include "base/program.h"
#include "evidence/patch.h"
#include "project/areas.h"
#include "project/commits/commits.h"
#include "project/git/objects.h"
#include "project/journal/carried.h"
#include "project/journal/pin.h"
#include "project/journal/worker.h"
#include "project/layout.h"
#include "project/links.h"
#include "project/memory.h"

static gboolean
is_file (const VmctlState *state)
{
  return S_ISREG (state->mode) || S_ISLNK (state->mode);
}

/* Files with the same key are the very same or, @by_content, equal. Empty files get no key by
 * content, since any two would match. Nothing is renamed into or out of the memory. */
static char *
key_of (VmctlWorker *worker, const VmctlEntry *entry, const VmctlState *state, gboolean by_content)
{
  VmctlDigest digest;

  if (!by_content)
    return state->origin != 0 ? g_strdup_printf ("%" G_GINT64_FORMAT, state->origin) : NULL;
  if (state->size <= 0 || !vmctl_worker_digest (worker, entry, state, &digest))
    return NULL;

  g_autofree char *text = g_base64_encode (digest.bytes, sizeof digest);

  return g_strdup_printf ("%d %o %s", vmctl_is_in_memory (entry->path), state->mode & S_IFMT, text);
}

static gboolean
is_unpaired (const VmctlDelta *change)
{
  return change->from == NULL && !change->moved_away && change->kind == VMCTL_GIT_FOREIGN;
}

/* Pairs deleted files with added ones that have the same key. */
static void
find_renames (VmctlWorker *worker, GArray *changes, gboolean by_content)
{
  g_autoptr (GHashTable) deleted =
      g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify) g_queue_free);
  g_autoptr (GHashTable) added_sizes = g_hash_table_new (NULL, NULL);

  VMCTL_FOREACH_ELEMENT (VmctlDelta, change, changes)
    if (change->before->mode == 0)
      g_hash_table_add (added_sizes, GSIZE_TO_POINTER (change->after->size));
  VMCTL_FOREACH_ELEMENT (VmctlDelta, change, changes)
    {
      g_autofree char *key =
          is_unpaired (change) && is_file (change->before) && change->after->mode == 0
                  && (!by_content
                      || g_hash_table_contains (added_sizes,
                                                GSIZE_TO_POINTER (change->before->size)))
              ? key_of (worker, change->entry, change->before, by_content)
              : NULL;

      if (key != NULL && !g_hash_table_contains (deleted, key))
        g_hash_table_insert (deleted, g_strdup (key), g_queue_new ());
      if (key != NULL)
        g_queue_push_tail (g_hash_table_lookup (deleted, key), change);
    }
  for (guint i = 0; i < changes->len && g_hash_table_size (deleted) > 0; i++)
    {
      VmctlDelta *change = &g_array_index (changes, VmctlDelta, i);
      g_autofree char *key =
          is_unpaired (change) && change->before->mode == 0 && is_file (change->after)
              ? key_of (worker, change->entry, change->after, by_content)
              : NULL;
      GQueue *sources = key != NULL ? g_hash_table_lookup (deleted, key) : NULL;
      VmctlDelta *source = sources != NULL ? g_queue_pop_head (sources) : NULL;

      if (source != NULL)
        {
          change->from = source->entry;
          change->before = source->before;
          source->moved_away = TRUE;
        }
    }
}

/* The journal also has entries of files that only the host changed. */
static gboolean
has_guests_change (VmctlWorker *worker, const VmctlEntry *entry)
{
  for (; entry != NULL; entry = entry->previous)
    if (!vmctl_worker_same (worker, entry, &entry->stored.before, &entry->stored.after))
      return TRUE;
  return FALSE;
}

GArray *
vmctl_worker_list_deltas (VmctlWorker *worker)
{
  GArray *changes = g_array_new (FALSE, FALSE, sizeof (VmctlDelta));

  VMCTL_FOREACH (const VmctlEntry, entry, worker->entries)
    {
      VmctlDelta change = { entry, &entry->first->stored.before, &entry->stored.after };

      change.repository = vmctl_moves_find (worker, entry->path, &change.kind);
      if (entry->previous != NULL && !has_guests_change (worker, entry))
        continue;
      /* If the guest only took back an edit of the user's, that is a change too. */
      if (vmctl_worker_same (worker, entry, change.before, change.after))
        change.before = &entry->stored.before;
      if (change.before != &entry->stored.before
          || !vmctl_worker_same (worker, entry, change.before, change.after))
        g_array_append_val (changes, change);
    }
  find_renames (worker, changes, FALSE);
  find_renames (worker, changes, TRUE);
  return changes;
}

/* Git takes any folder with a HEAD for a repository, whatever its name. */
static gboolean
has_head (VmctlWorker *worker, const char *folder)
{
  g_autofree char *path = vmctl_path (folder, "HEAD");
  const VmctlEntry *head = vmctl_journal_find (worker->journal, path);

  return head != NULL ? head->stored.after.mode != 0
                      : worker->shared != NULL && has_head (worker->shared, folder);
}

/* The host's next commit would take these for a merge or a pick that the user had begun. */
static gboolean
steers_next_commit (const char *inside)
{
  return g_strv_contains (VMCTL_ARGV ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD"),
                          inside + vmctl_git_checkout_length (inside));
}

/* Whether the change is git's ordinary work, which the list of moved refs already shows. */
static gboolean
is_gits_routine (VmctlWorker *worker, const VmctlDelta *change)
{
  const VmctlRepository *repository = change->repository;
  VmctlGitKind kind = change->kind;

  if (repository == NULL || !vmctl_repository_is_gits_alone (repository))
    return FALSE;
  if (S_ISDIR (change->before->mode | change->after->mode))
    return TRUE;

  const char *inside = vmctl_repository_inside (repository, change->entry->path);

  if (kind < VMCTL_GIT_UNITS)
    return !((repository->unknown | repository->wrecked) & 1U << kind) && !repository->outdated;
  /* `git gc` removes objects too, but then it has made a pack. */
  if (kind == VMCTL_GIT_OBJECT)
    return change->after->mode == 0 ? repository->repacked
                                    : vmctl_git_left_sound_object (worker, change->entry, inside);
  return kind != VMCTL_GIT_FOREIGN && (repository->made || !g_str_equal (inside, "shallow"))
         && (change->after->mode == 0 || !steers_next_commit (inside));
}

/* Goes by the name too, since the journal knows only the repositories that the guest changed. */
static gboolean
is_in_repository (const char *path, gpointer data)
{
  VmctlWorker *worker = data;
  VmctlGitKind kind;

  return vmctl_moves_find (worker->shared != NULL ? worker->shared : worker, path, &kind) != NULL
         || vmctl_git_is_named_so (path);
}

/* The trait that says why the change was held, or NULL. */
static const char *
name_hold (const VmctlWorker *worker, const VmctlEntry *entry)
{
  gint64 hold = worker->shared != NULL ? entry->stored.turn : 0;

  return hold > 0 && hold < g_strv_length ((GStrv) vmctl_holds) ? vmctl_holds[hold] : NULL;
}

/* @target is that of the link that the guest left, if it could be read. */
static GStrv
list_traits (VmctlWorker *worker, const VmctlDelta *change, const char *target)
{
  g_autoptr (GStrvBuilder) builder = g_strv_builder_new ();
  const char *path = change->entry->path;
  guint32 mode = change->after->mode;
  g_autofree char *folder = g_path_get_dirname (path);
  g_autofree char *above = g_path_get_dirname (folder);
  g_auto (GStrv) as_link = S_ISLNK (mode) ? vmctl_link_traits (worker->share, worker->rules, path,
                                                               target, is_in_repository, worker)
                                          : NULL;
  gboolean is_harmless = vmctl_delta_is_harmless (worker, change);
  const char *traits[] = {
    S_ISDIR (mode != 0 ? mode : change->before->mode) ? "folder" : NULL,
    S_ISREG (mode) && (mode & S_IXUSR) ? "executable" : NULL,
    change->repository != NULL || (worker->shared != NULL && is_in_repository (path, worker))
        ? "in-repository"
        : NULL,
    is_gits_routine (worker, change) || (is_harmless && g_str_has_suffix (path, "/.git"))
        ? "gits-routine"
        : NULL,
    is_harmless ? "harmless" : NULL,
    vmctl_delta_is_lfs_hook (worker, change) ? "lfs-hook" : NULL,
    has_head (worker, folder) ? "beside-head" : NULL,
    has_head (worker, above) ? "below-head" : NULL,
    name_hold (worker, change->entry),
    change->entry->stored.turn == VMCTL_TURN_OVERLOOKED ? "overlooked-by-git" : NULL,
    change->has_new_token ? "new-token" : NULL,
    vmctl_is_in_memory (path) ? "memory" : NULL,
  };

  for (gsize i = 0; i < G_N_ELEMENTS (traits); i++)
    if (traits[i] != NULL)
      g_strv_builder_add (builder, traits[i]);
  if (as_link != NULL)
    g_strv_builder_addv (builder, (const char **) as_link);
  return g_strv_builder_end (builder);
}

/* A turn at a repository gives a file a new entry even if the host has left it alone. */
static gboolean
has_hosts_change (const VmctlEntry *entry)
{
  for (; entry->previous != NULL; entry = entry->previous)
    if (entry->stored.turn == 0
        || !vmctl_state_untouched (&entry->previous->stored.after, &entry->stored.before))
      return TRUE;
  return FALSE;
}

/* Call this before anything else reads the held change. */
static char *
pin_change (VmctlWorker *worker, const VmctlDelta *change)
{
  vmctl_worker_freeze (worker, change->entry);

  g_autofree char *to = vmctl_worker_pin (worker, change->entry);
  g_autofree char *from = change->from != NULL ? vmctl_worker_pin (worker, change->from) : NULL;

  return from != NULL && to != NULL ? vmctl_pin_join (from, to) : g_steal_pointer (&to);
}

/* What the changes are looked up in. */
typedef struct
{
  GHashTable *carried;
  VmctlCommits *commits;
  VmctlJudge *judge;
} Sources;

static void
print_change (VmctlWorker *worker, const VmctlDelta *change, const Sources *sources)
{
  g_autofree char *digest = worker->shared != NULL ? pin_change (worker, change) : NULL;
  g_autoptr (VmctlChange) line = vmctl_change_copy (&(VmctlChange){ .digest = digest });
  const VmctlState *after = change->after;
  guint32 mode = after->mode != 0 ? after->mode : change->before->mode;
  g_autoptr (GBytes) target =
      S_ISLNK (after->mode)
          ? vmctl_worker_read_bytes (worker, change->entry, after, VMCTL_PATCH_MAX_SIZE)
          : NULL;

  line->path = vmctl_share_show_path (worker->share, change->entry->path);
  line->change = change->from != NULL        ? VMCTL_CHANGE_RENAMED
                 : change->before->mode == 0 ? VMCTL_CHANGE_ADDED
                 : after->mode == 0          ? VMCTL_CHANGE_DELETED
                                             : VMCTL_CHANGE_MODIFIED;
  line->type = S_ISREG (mode)   ? VMCTL_FILE_REGULAR
               : S_ISDIR (mode) ? VMCTL_FILE_FOLDER
               : S_ISLNK (mode) ? VMCTL_FILE_LINK
                                : VMCTL_FILE_SPECIAL;
  if (change->from != NULL)
    {
      line->from = vmctl_share_show_path (worker->share, change->from->path);
      line->modified = !vmctl_worker_same (worker, change->entry, change->before, after);
    }
  line->memory = vmctl_is_in_memory (change->entry->path);
  line->held = worker->shared != NULL;
  line->also_by_host = has_hosts_change (change->entry);
  line->target = target != NULL ? g_strdup (g_bytes_get_data (target, NULL)) : NULL;
  g_strfreev (line->traits);
  line->traits = list_traits (worker, change, line->target);
  vmctl_commits_mark (sources->commits, change, line);
  vmctl_judge_delta (sources->judge, worker, change, line);
  vmctl_carried_mark (worker, sources->commits, sources->carried, change->entry->path, line);
  line->patch = worker->request->patches ? vmctl_worker_make_patch (worker, change) : NULL;
  vmctl_worker_print (VMCTL_LINE_CHANGE, line);
}

static void
print_moves (VmctlWorker *worker, const VmctlRepository *repository)
{
  gboolean shows_stash = FALSE;

  VMCTL_FOREACH_ELEMENT (const VmctlGitMove, move, repository->moves)
    {
      if (vmctl_git_indexed_path (move->name) != NULL)
        worker->summary.index_entries++;
      /* If the stash's ref has moved, it stands for the stash's entries, which sort after it. */
      else if (move->old != move->new && (move->old != NULL || !repository->outdated)
               && !(shows_stash && g_str_has_prefix (move->name, VMCTL_GIT_STASH_PREFIX)))
        vmctl_worker_print_move (worker, repository, move);
      shows_stash |= g_str_equal (move->name, VMCTL_GIT_STASH_REF) && move->old != move->new;
    }
}

static void
print_changes (VmctlWorker *worker, GArray *changes, const Sources *sources)
{
  g_autoptr (GHashTable) parents = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);

  vmctl_tokens_find_new (worker, changes);
  VMCTL_FOREACH_ELEMENT (VmctlDelta, change, changes)
    g_hash_table_add (parents, g_path_get_dirname (change->entry->path));
  for (guint i = 0; worker->held != NULL && i < worker->held->entries->len; i++)
    {
      const VmctlEntry *entry = worker->held->entries->pdata[i];

      if (!vmctl_state_untouched (&entry->stored.before, &entry->stored.after))
        g_hash_table_add (parents, g_path_get_dirname (entry->path));
    }
  VMCTL_FOREACH_ELEMENT (const VmctlDelta, change, changes)
    {
      /* A folder that came or went is not listed if files in it are. */
      gboolean implied = (change->before->mode == 0 || change->after->mode == 0)
                         && S_ISDIR (change->before->mode | change->after->mode)
                         && g_hash_table_contains (parents, change->entry->path);

      if (!change->moved_away && !implied)
        print_change (worker, change, sources);
    }
}

gboolean
vmctl_worker_diff (VmctlWorker *worker, GError **error)
{
  vmctl_moves_load (worker, VMCTL_MOVES_SECONDS);

  g_autoptr (GHashTable) carried = vmctl_carried_load (worker);
  g_autoptr (VmctlCommits) commits = vmctl_commits_load (worker);
  g_autoptr (GArray) shared = worker->request->only_held
                                  ? g_array_new (FALSE, FALSE, sizeof (VmctlDelta))
                                  : vmctl_worker_list_deltas (worker);
  g_autoptr (GArray) held = vmctl_worker_list_deltas (worker->held);
  g_autoptr (VmctlJudge) judge = vmctl_judge_new (worker);
  Sources sources = { carried, commits, judge };

  vmctl_judge_survey (judge, shared);
  vmctl_judge_survey (judge, held);
  if (!worker->request->only_held)
    {
      VMCTL_FOREACH (const VmctlRepository, repository, worker->repositories)
        print_moves (worker, repository);
      vmctl_commits_print (commits, judge);
      print_changes (worker, shared, &sources);
    }
  print_changes (worker->held, held, &sources);
  if (!worker->request->only_held)
    {
      vmctl_carried_print_rest (worker, commits, carried);
      vmctl_commits_print_rest (commits, judge);
    }
  vmctl_judge_conclude (judge);
  return TRUE;
}
