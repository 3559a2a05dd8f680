/* Lists one repository's commits that the guest made, and says which others are left out. */
#include "base/program.h"
#include "project/commits/work.h"

#define MAX_COMMITS 20000
/* A sentence names this many refs or commits. */
#define MAX_NAMED 3
/* A copy is compared with this many commits of its author's time, among so many in all. */
#define MAX_ORIGINALS 50
#define MAX_USERS_COMMITS "100000"

/* The first few of some refs or commits, and their number. */
typedef struct
{
  GString *names;
  guint count;
} Tally;

static void
clear_tally (Tally *tally)
{
  if (tally->names != NULL)
    g_string_free (tally->names, TRUE);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Tally, clear_tally)

static void
add_name (Tally *tally, const char *name)
{
  if (tally->count == 0)
    tally->names = g_string_new (name);
  else if (tally->count <= MAX_NAMED)
    g_string_append_printf (tally->names, ", %s", tally->count < MAX_NAMED ? name : "and more");
  tally->count++;
}

static void
add_id (Tally *tally, const char *id)
{
  g_autofree char *beginning = g_strndup (id, 12);

  add_name (tally, beginning);
}

/* The listing of one repository's commits. */
typedef struct
{
  VmctlCommitSearch *search;
  const VmctlHistory *history;
  GHashTable *originals; /* The user's commits, by their author's time. NULL until needed. */
  GHashTable *stashed;   /* The nodes that are part of an entry of the stash. */
  GPtrArray *files;      /* Of all that were listed. */
  Tally copies;
  Tally partial;
  Tally left_out;
} Listing;

static VmctlNode *
find_parent (const Listing *listing, const VmctlNode *node, guint number)
{
  return number < node->parents->len
             ? g_hash_table_lookup (listing->history->by_id, node->parents->pdata[number])
             : NULL;
}

static gboolean
is_only_stashed (const VmctlNode *node)
{
  return node != NULL && !node->is_stash
         && (node->refs->len == 0
             || (node->refs->len == 1 && g_str_equal (node->refs->pdata[0], VMCTL_GIT_STASH_REF)));
}

/* A guest can put any commit into the stash, so the shape must be the one that git gives it. */
static gboolean
is_stash_entry (const Listing *listing, const VmctlNode *node)
{
  const VmctlNode *index = find_parent (listing, node, 1);
  const VmctlNode *untracked = find_parent (listing, node, 2);

  return node->is_stash && is_only_stashed (index) && index->parents->len == 1
         && index->parents->pdata[0] == node->parents->pdata[0]
         && (node->parents->len == 2
             || (node->parents->len == 3 && is_only_stashed (untracked)
                 && untracked->parents->len == 0));
}

static void
read_originals (Listing *listing)
{
  VmctlCommitSearch *search = listing->search;
  g_autoptr (GString) input = g_string_new (NULL);
  char *line = NULL;

  listing->originals =
      g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify) g_ptr_array_unref);
  VMCTL_FOREACH (const char, id, search->users)
    g_string_append_printf (input, "%s\n", id);

  g_autoptr (GString) output =
      input->len > 0 ? vmctl_git_run (search->git, search->git->scratch, input,
                                      VMCTL_ARGV ("rev-list", "--ignore-missing", "--no-merges",
                                                  ("--max-count=" MAX_USERS_COMMITS),
                                                  "--format=%at %H", "--stdin"),
                                      NULL)
                     : NULL;

  for (gsize at = 0; output != NULL && (line = vmctl_git_next (output, &at, '\n')) != NULL;)
    {
      const char *time = strsep (&line, " ");

      if (!g_ascii_isdigit (*time) || line == NULL)
        continue;
      if (!g_hash_table_contains (listing->originals, time))
        g_hash_table_insert (listing->originals, g_strdup (time),
                             g_ptr_array_new_with_free_func (g_free));
      g_ptr_array_add (g_hash_table_lookup (listing->originals, time), g_strdup (line));
    }
}

/* Whether a commit of the user's has the same author, subject and change, as after a rebase. */
static gboolean
is_copy (Listing *listing, const VmctlCommitFacts *facts, const GPtrArray *files)
{
  VmctlCommitSearch *search = listing->search;

  if (facts->parents->len > 1 || search->lacks_files
      || (facts->author_time == facts->time
          && facts->time > search->worker->request->started / G_USEC_PER_SEC))
    return FALSE;
  if (listing->originals == NULL)
    read_originals (listing);

  g_autofree char *time = g_strdup_printf ("%" G_GINT64_FORMAT, facts->author_time);
  const GPtrArray *ids = g_hash_table_lookup (listing->originals, time);

  for (guint i = 0; ids != NULL && i < MIN (ids->len, MAX_ORIGINALS); i++)
    {
      const char *id = g_intern_string (ids->pdata[i]);
      const VmctlNode *node = g_hash_table_lookup (listing->history->by_id, id);
      g_autoptr (VmctlCommitFacts) original = node == NULL || node->maker == VMCTL_MAKER_USER
                                                  ? vmctl_commit_facts_read (search->reader, id)
                                                  : NULL;

      if (original == NULL || g_strcmp0 (original->author, facts->author) != 0
          || !g_str_equal (original->subject, facts->subject))
        continue;

      g_autoptr (GPtrArray) theirs =
          vmctl_files_of_commit (search, &(VmctlNode){ id, original->parents });
      gboolean is_alike = !search->lacks_files && vmctl_files_are_alike (search, files, theirs);

      search->lacks_files = FALSE;
      if (is_alike)
        return TRUE;
    }
  return FALSE;
}

/* Whether the checkout lacks a change among the @files of a stash, which a pop would have left. */
static gboolean
has_lost_change (const VmctlCommitSearch *search, const GPtrArray *files)
{
  VMCTL_FOREACH (const VmctlCommitFile, file, files)
    if (g_get_monotonic_time () >= search->deadline
        || vmctl_blobs_is_taken_back (search->worker, file))
      return TRUE;
  return FALSE;
}

static char *
format_time (gint64 seconds)
{
  g_autoptr (GDateTime) time = g_date_time_new_from_unix_utc (seconds);

  return time != NULL ? g_date_time_format (time, "%Y-%m-%dT%H:%M:%SZ") : NULL;
}

static void
list_commit (Listing *listing, const VmctlNode *node)
{
  VmctlCommitSearch *search = listing->search;
  GPtrArray *all = search->commits->work->commits;
  g_autoptr (VmctlCommitFacts) facts =
      all->len < MAX_COMMITS && g_get_monotonic_time () < search->deadline
          ? vmctl_commit_facts_read (search->reader, node->id)
          : NULL;
  gboolean is_stash = is_stash_entry (listing, node);

  if (facts == NULL)
    {
      add_id (&listing->left_out, node->id);
      return;
    }
  for (guint i = 1; is_stash && i < node->parents->len; i++)
    g_hash_table_add (listing->stashed, find_parent (listing, node, i));
  search->lacks_files = FALSE;

  g_autoptr (GPtrArray) files =
      (is_stash ? vmctl_files_of_stash : vmctl_files_of_commit) (search, node);

  if (is_stash && node->refs->len == 0 && !has_lost_change (search, files))
    return;
  if (is_copy (listing, facts, files))
    {
      add_id (&listing->copies, node->id);
      return;
    }

  g_autofree char *time = format_time (facts->time);
  VmctlStoredCommit *commit = vmctl_stored_commit_copy (
      &(VmctlStoredCommit){ search->repository->folder, node->id, facts->subject,
                            (GStrv) node->refs->pdata, facts->author, time, node->order });

  if (search->lacks_files)
    add_id (&listing->partial, node->id);
  search->listed_files += files->len;
  g_ptr_array_extend (listing->files, files, NULL, NULL);
  g_ptr_array_extend_and_steal (commit->files, g_steal_pointer (&files));
  g_ptr_array_add (all, commit);
}

static void
note_fetched (const Listing *listing)
{
  g_auto (Tally) tips = { 0 };
  g_auto (Tally) all = { 0 };

  VMCTL_FOREACH (const VmctlNode, node, listing->history->nodes)
    {
      if (node->maker != VMCTL_MAKER_UPSTREAM)
        continue;
      add_id (&all, node->id);
      if (node->is_tip)
        add_id (&tips, node->id);
    }
  if (all.count > 0)
    vmctl_commits_note (listing->search->commits,
                        "%u commit%s%s that the guest fetched or cloned, by its own account, %s "
                        "judged only by the net changes to refs (%s).",
                        all.count, all.count > 1 ? "s" : "", listing->search->place,
                        all.count > 1 ? "are" : "is", (tips.count > 0 ? tips : all).names->str);
}

static void
note_tally (const Listing *listing, Tally *tally, const char *what)
{
  if (tally->count > 0)
    vmctl_commits_note (listing->search->commits, "%s: %u%s (%s).", what, tally->count,
                        listing->search->place, tally->names->str);
  clear_tally (tally);
}

void
vmctl_commits_list (VmctlCommitSearch *search)
{
  g_autoptr (VmctlHistory) history = vmctl_history_read (search);
  g_autoptr (GHashTable) stashed = g_hash_table_new (NULL, NULL);
  g_autoptr (GPtrArray) files = g_ptr_array_new ();
  Listing listing = { search, history, NULL, stashed, files };

  VMCTL_FOREACH (const VmctlNode, node, history->nodes)
    if (node->maker == VMCTL_MAKER_GUEST && g_hash_table_add (search->listed, (gpointer) node->id)
        && !g_hash_table_contains (stashed, node))
      list_commit (&listing, node);
  vmctl_blobs_take (search, files);
  vmctl_fetched_list (search, history);
  note_fetched (&listing);
  if (history->is_incomplete)
    vmctl_commits_note (search->commits,
                        "Git could not read all the history%s, so commits may be missing.",
                        search->place);
  note_tally (&listing, &listing.left_out, "Commits that are not listed, for lack of room or time");
  note_tally (&listing, &listing.partial, "Commits of which not every file is listed");
  note_tally (&listing, &listing.copies,
              "Commits that are not listed, since they only repeat one of yours");
  g_clear_pointer (&listing.originals, g_hash_table_unref);
}
