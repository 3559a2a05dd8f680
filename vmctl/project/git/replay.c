/* Works out what the guest moved in a repository: git reads the journal's copies of its files as
 * they were at both ends of each turn, and the differences are added up. See view/turns.h. */
#include "base/error.h"
#include "base/files.h"
#include "base/program.h"
#include "project/git/snapshot.h"
#include "project/journal/worker.h"
#include "project/layout.h"

#define REFS_TURN(turn) ((turn) &G_MAXUINT32)

/* The commits between which the guest has taken a HEAD, since the host last moved that. */
typedef struct
{
  const char *from;
  const char *to;
} Travel;

typedef struct
{
  VmctlSnapshots source;
  GHashTable *moves;   /* By name. */
  GHashTable *ends[2]; /* The refs at both ends of the turn at hand. */
  gboolean are_ends_read;
  GHashTable *travels; /* By the name of each HEAD. */
} Replay;

static void
free_turn (gpointer data)
{
  VmctlTurn *turn = data;

  g_hash_table_unref (turn->newest);
  g_hash_table_unref (turn->oldest);
  g_hash_table_unref (turn->checkouts);
  g_free (turn);
}

static VmctlTurn *
get_turn (GHashTable *turns, gint64 number)
{
  VmctlTurn *turn = g_hash_table_lookup (turns, &number);

  if (turn != NULL)
    return turn;
  turn = g_new (VmctlTurn, 1);
  *turn = (VmctlTurn){ number, number == REFS_TURN (number) ? VMCTL_GIT_REFS : VMCTL_GIT_INDEX,
                       g_hash_table_new (g_str_hash, g_str_equal),
                       g_hash_table_new (g_str_hash, g_str_equal),
                       g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL) };
  if (turn->unit == VMCTL_GIT_REFS)
    g_hash_table_add (turn->checkouts, g_strdup (""));
  g_hash_table_insert (turns, &turn->number, turn);
  return turn;
}

/* An entry with no turn is of format 1, or from before the folder became a repository. */
static GHashTable *
sort_into_turns (Replay *replay)
{
  GHashTable *turns = g_hash_table_new_full (g_int64_hash, g_int64_equal, NULL, free_turn);

  replay->source.is_first_format = !replay->source.repository->made;
  VMCTL_FOREACH (VmctlEntry, entry, replay->source.repository->entries)
    {
      const char *name = vmctl_repository_inside (replay->source.repository, entry->path);
      gint64 first = vmctl_git_kind (name) == VMCTL_GIT_INDEX ? G_GINT64_CONSTANT (1) << 32 | 1 : 1;
      gint64 number = entry->stored.turn > 0 ? entry->stored.turn : first;

      if (!S_ISREG (entry->stored.before.mode) && !S_ISREG (entry->stored.after.mode))
        continue;

      VmctlTurn *turn = get_turn (turns, number);

      replay->source.is_first_format &= entry->stored.turn == 0;
      if (entry->stored.after.mode != 0)
        replay->source.began =
            MIN (replay->source.began, vmctl_time_to_microseconds (entry->stored.after.ctime));
      g_hash_table_insert (turn->newest, entry->path, entry);
      if (!g_hash_table_contains (turn->oldest, entry->path))
        g_hash_table_insert (turn->oldest, entry->path, entry);
      g_hash_table_add (turn->checkouts, g_strndup (name, vmctl_git_checkout_length (name)));
      g_hash_table_add (get_turn (turns, REFS_TURN (number))->checkouts,
                        g_strndup (name, vmctl_git_checkout_length (name)));
    }
  return turns;
}

/* Each turn at the refs comes before the turns at the index that lie within it. */
static int
in_order (gconstpointer a, gconstpointer b)
{
  gint64 one = ((const VmctlTurn *) a)->number;
  gint64 other = ((const VmctlTurn *) b)->number;

  if (REFS_TURN (one) != REFS_TURN (other))
    return REFS_TURN (one) < REFS_TURN (other) ? -1 : 1;
  return (one > other) - (one < other);
}

static gboolean
changes_file (Replay *replay, const VmctlTurn *turn, const VmctlEntry *newest)
{
  const VmctlEntry *oldest = g_hash_table_lookup (turn->oldest, newest->path);

  return !vmctl_worker_same (replay->source.worker, newest, &oldest->stored.before,
                             &newest->stored.after);
}

static gboolean
changes_any (Replay *replay, const VmctlTurn *turn)
{
  VMCTL_FOREACH_PAIR (key, entry, turn->newest)
    if (changes_file (replay, turn, entry))
      return TRUE;
  return FALSE;
}

/* Whether the guest left a HEAD or a loose ref that git passes over, or a file that it can't
 * open. */
static gboolean
left_nonsense (Replay *replay, const VmctlTurn *turn, GHashTable *values)
{
  VMCTL_FOREACH_PAIR (key, data, turn->newest)
    {
      const VmctlEntry *entry = data;
      const char *name = vmctl_repository_inside (replay->source.repository, entry->path);
      gboolean is_head = g_str_equal (vmctl_git_local_name (name), "HEAD");
      gboolean is_file = S_ISREG (entry->stored.after.mode);
      gboolean is_ref =
          is_head || (is_file && g_str_has_prefix (vmctl_git_local_name (name), "refs/"));

      if (((is_ref && !g_hash_table_contains (values, name))
           || (is_file && !(entry->stored.after.mode & S_IRUSR)))
          && changes_file (replay, turn, entry)
          && (is_file
              || !vmctl_moves_whole_worktree (replay->source.worker, replay->source.repository,
                                              name)))
        return TRUE;
    }
  return FALSE;
}

static const char *
base_of (const Replay *replay, const char *name, gboolean at_end)
{
  const Travel *travel = g_hash_table_lookup (replay->travels, vmctl_git_beside (name, "HEAD"));

  if (vmctl_git_indexed_path (name) == NULL)
    return g_intern_string (vmctl_git_resolve (replay->ends[at_end], name));
  return travel == NULL ? NULL : at_end ? travel->to : travel->from;
}

/* The index entries that the guest moved earlier go along with a HEAD that it moves later. */
static void
follow_head (Replay *replay, const char *checkout)
{
  const char *head = vmctl_git_beside (checkout, "HEAD");
  const char *from = g_intern_string (vmctl_git_resolve (replay->ends[0], head));
  const char *to = g_intern_string (vmctl_git_resolve (replay->ends[1], head));
  const Travel *last = g_hash_table_lookup (replay->travels, head);
  Travel travel = { last != NULL && last->to == from ? last->from : from, to };

  g_hash_table_insert (replay->travels, (gpointer) head, g_memdup2 (&travel, sizeof travel));
  if (from == to)
    return;
  VMCTL_FOREACH_PAIR (name, data, replay->moves)
    {
      VmctlGitMove *move = data;

      if (move->new_base == from && vmctl_git_indexed_path (move->name) != NULL
          && vmctl_git_beside (move->name, "HEAD") == head)
        move->new_base = to;
    }
}

/* Format 1 has one turn, so a second entry of a path is the only sign of the host's work. */
static gboolean
was_shared (const Replay *replay, const VmctlTurn *turn, const char *name)
{
  g_autofree char *path = vmctl_path (replay->source.repository->folder, name);
  g_autofree char *packed = vmctl_path (replay->source.repository->folder, "packed-refs");
  g_autofree char *tables = vmctl_path (replay->source.repository->folder, "reftable/tables.list");

  for (const char *const *file = VMCTL_ARGV (path, packed, tables); *file != NULL; file++)
    if (g_hash_table_lookup (turn->newest, *file) != g_hash_table_lookup (turn->oldest, *file))
      return TRUE;
  return FALSE;
}

static void
add_move (Replay *replay, const VmctlTurn *turn, const char *name, const char *old, const char *new)
{
  VmctlGitMove *move = g_hash_table_lookup (replay->moves, name);

  if (move == NULL)
    {
      move = g_new (VmctlGitMove, 1);
      *move = (VmctlGitMove){ g_intern_string (name), old, old, base_of (replay, name, FALSE) };
      g_hash_table_insert (replay->moves, (gpointer) move->name, move);
    }
  if (move->new != old || was_shared (replay, turn, name))
    {
      const char *hosts = old != move->new ? old : NULL;
      g_autofree char *between = g_strconcat (move->between != NULL ? move->between : "",
                                              hosts != NULL ? hosts : "", "\n", NULL);

      move->between = g_intern_string (between);
    }
  move->middle = old;
  move->new = new;
  move->new_base = base_of (replay, name, TRUE);
}

static void
note_head (Replay *replay, const char *name, const char *branch, GHashTable *values)
{
  g_autofree char *pair = g_strconcat (name, " ", branch, NULL);
  g_autofree char *unborn = g_strconcat (pair, VMCTL_GIT_UNBORN, NULL);

  g_hash_table_add (replay->source.repository->heads, (gpointer) g_intern_string (pair));
  if (!g_hash_table_contains (values, branch))
    g_hash_table_add (replay->source.repository->heads, (gpointer) g_intern_string (unborn));
}

static void
add_differences (Replay *replay, const VmctlTurn *turn, GHashTable *const ends[2])
{
  for (int side = 0; side < 2; side++)
    VMCTL_FOREACH_PAIR (name, value, ends[side])
      {
        const char *other = g_hash_table_lookup (ends[1 - side], name);

        if (g_str_equal (vmctl_git_local_name (name), "HEAD") && vmctl_git_target (value) != NULL)
          note_head (replay, name, vmctl_git_target (value), ends[side]);
        if (side == 0 && g_strcmp0 (value, other) != 0)
          add_move (replay, turn, name, g_intern_string (value), g_intern_string (other));
        else if (side == 1 && other == NULL)
          add_move (replay, turn, name, NULL, g_intern_string (value));
      }
}

/* Reads the values at both @ends of @turn. What the guest wrecked has no values. */
static gboolean
read_turn (Replay *replay, const VmctlTurn *turn, GHashTable *const ends[2])
{
  g_autoptr (GError) failure = NULL;
  guint unit = 1U << turn->unit;

  if (!vmctl_snapshot_read (&replay->source, turn, FALSE, ends[0], NULL)
      || (!vmctl_snapshot_read (&replay->source, turn, TRUE, ends[1], &failure)
          && !vmctl_error_is (failure, INVALID_DATA)))
    {
      replay->source.repository->unknown |= unit;
      return FALSE;
    }
  if (failure != NULL || left_nonsense (replay, turn, ends[1]))
    replay->source.repository->wrecked |= unit;
  return TRUE;
}

/* Most turns at the refs change none, and are read only where an index needs its HEAD. */
static void
replay_refs (Replay *replay, const VmctlTurn *turn)
{
  gboolean is_new = !replay->are_ends_read;

  replay->are_ends_read = TRUE;
  if (!is_new || !read_turn (replay, turn, replay->ends))
    return;
  VMCTL_FOREACH_PAIR (checkout, unused, turn->checkouts)
    follow_head (replay, checkout);
  add_differences (replay, turn, replay->ends);
}

static gboolean
is_missing_from (gpointer name, gpointer value, gpointer other)
{
  return g_strcmp0 (value, g_hash_table_lookup (other, name)) != 0;
}

static void
replay_index (Replay *replay, const VmctlTurn *turn, const VmctlTurn *refs)
{
  g_autoptr (GHashTable) start = vmctl_git_values_new ();
  g_autoptr (GHashTable) end = vmctl_git_values_new ();
  GHashTable *const ends[] = { start, end };

  if (!read_turn (replay, turn, ends)
      || (g_hash_table_size (start) == g_hash_table_size (end)
          && g_hash_table_find (start, is_missing_from, end) == NULL))
    return;
  replay_refs (replay, refs);
  add_differences (replay, turn, ends);
}

static int
by_name (gconstpointer a, gconstpointer b)
{
  return strcmp (((const VmctlGitMove *) a)->name, ((const VmctlGitMove *) b)->name);
}

/* The last turn at a wrecked repository is undone as bytes, which brings back what earlier turns
 * had made. So their moves count, even where the last turn took them back. */
static void
collect (VmctlRepository *repository, const VmctlGitMove *move)
{
  if (move->old != move->new || (repository->wrecked != 0 && move->old != move->middle)
      || (move->between != NULL && vmctl_git_indexed_path (move->name) == NULL))
    g_array_append_vals (repository->moves, move, 1);
}

static gboolean
has_lost_folder (const Replay *replay, const char *name)
{
  g_autofree char *path = vmctl_path (replay->source.repository->folder, name);
  const VmctlEntry *entry = vmctl_journal_find (replay->source.worker->journal, path);

  return entry != NULL && !S_ISDIR (entry->stored.after.mode);
}

void
vmctl_moves_replay (VmctlWorker *worker, VmctlRepository *repository, gint64 deadline)
{
  /* After a review's end its copy is gone, so the user's folder stands in for it. */
  gboolean has_work = faccessat (worker->work, repository->folder, F_OK, 0) == 0;
  g_autoptr (VmctlGit) git =
      vmctl_git_new (has_work ? VMCTL_JAIL_WORK : VMCTL_JAIL_TARGET, repository->folder, NULL);
  gint64 started = worker->request->restore.started;
  g_autoptr (GHashTable) moves = g_hash_table_new_full (g_str_hash, g_str_equal, NULL, g_free);
  g_autoptr (GHashTable) start = vmctl_git_values_new ();
  g_autoptr (GHashTable) end = vmctl_git_values_new ();
  g_autoptr (GHashTable) travels = g_hash_table_new_full (NULL, NULL, NULL, g_free);
  Replay replay = { { worker, repository, git, has_work ? worker->work : worker->target, FALSE,
                      started > 0 ? started : G_MAXINT64 },
                    moves,
                    { start, end },
                    FALSE,
                    travels };
  g_autoptr (GHashTable) turns = sort_into_turns (&replay);
  g_autoptr (GList) order = g_list_sort (g_hash_table_get_values (turns), in_order);
  const VmctlTurn *refs = NULL;

  /* With no folder, nothing tells how the repository is stored. */
  if (git == NULL || !g_file_test (git->folder, G_FILE_TEST_IS_DIR))
    return;
  repository->unknown = repository->wrecked = 0;
  repository->outdated = FALSE;
  for (GList *link = order; link != NULL; link = link->next)
    {
      const VmctlTurn *turn = link->data;

      if (turn->unit == VMCTL_GIT_REFS)
        {
          refs = turn;
          replay.are_ends_read = FALSE;
          g_hash_table_remove_all (start);
          g_hash_table_remove_all (end);
        }
      if (!changes_any (&replay, turn))
        continue;
      if (g_get_monotonic_time () > deadline)
        repository->unknown |= 1U << turn->unit;
      else if (turn->unit == VMCTL_GIT_REFS)
        replay_refs (&replay, turn);
      else if (refs != NULL)
        replay_index (&replay, turn, refs);
    }
  if (has_lost_folder (&replay, "refs") || has_lost_folder (&replay, "objects"))
    repository->wrecked |= 1U << VMCTL_GIT_REFS;
  g_array_set_size (repository->moves, 0);
  if (!(repository->unknown & 1U << VMCTL_GIT_REFS))
    VMCTL_FOREACH_PAIR (name, move, moves)
      collect (repository, move);
  g_array_sort (repository->moves, by_name);
}
