/* Finds the commits that are new in a repository, and who made each.
 *
 * A commit is the guest's if the guest wrote its object, or if only refs that the guest moved reach
 * it. Neither a date nor an author changes that. Nothing on the host tells a fetch from a forgery,
 * so such a commit is upstream's only by the guest's own account, and what it brings is still
 * judged. */
#include "base/program.h"
#include "project/commits/work.h"
#include "project/git/objects.h"

#define MAX_NODES 200000
#define MAX_REFS 50
#define MAX_SUBJECT 1000
#define MAX_NAME 300

/* What reaches a node, as bits. */
enum
{
  BY_GUEST = 1 << 0,
  BY_USER = 1 << 1,
  BY_FETCH = 1 << 2,
};

char *
vmctl_commits_cut (char *text, gsize limit)
{
  if (strlen (text) <= limit)
    return text;
  /* Some scripts have no blanks, so the start of a character beyond ASCII is an edge too. */
  while (limit > 0 && !g_ascii_isspace (text[limit]) && (guchar) text[limit] < 0xc0)
    limit--;
  text[limit] = '\0';
  return text;
}

/* @line is "NAME <ADDRESS> TIME ZONE". */
static gint64
parse_time (const char *line)
{
  const char *end = strrchr (line, '>');

  return end != NULL ? g_ascii_strtoll (end + 1, NULL, 10) : 0;
}

static void
parse_header (VmctlCommitFacts *facts, char *line)
{
  const char *key = strsep (&line, " ");
  const char *address = line != NULL ? strchr (line, '<') : NULL;
  VmctlGitId id = vmctl_git_id_parse (line);

  if (g_str_equal (key, "parent") && id.size != 0 && facts->author == NULL)
    g_ptr_array_add (facts->parents, (gpointer) g_intern_string (vmctl_git_id_print (&id).text));
  else if (g_str_equal (key, "author") && address != NULL && facts->author == NULL)
    {
      facts->author = vmctl_commits_cut (g_strndup (line, strcspn (line, ">") + 1), MAX_NAME);
      facts->author_time = parse_time (line);
    }
  else if (g_str_equal (key, "committer") && address != NULL && facts->committer == NULL)
    {
      facts->committer = g_strndup (address + 1, strcspn (address + 1, ">"));
      facts->time = parse_time (line);
    }
}

/* The first paragraph, on one line. */
static char *
parse_subject (char *message)
{
  GString *subject = g_string_new (NULL);

  while (message != NULL && subject->len < MAX_SUBJECT)
    {
      const char *line = g_strchomp (strsep (&message, "\n"));

      if (*line == '\0' && subject->len > 0)
        break;
      g_string_append (g_string_append (subject, subject->len > 0 ? " " : ""), line);
    }
  return vmctl_commits_cut (g_string_free (subject, FALSE), MAX_SUBJECT);
}

VmctlCommitFacts *
vmctl_commit_facts_read (VmctlObjectReader *reader, const char *id)
{
  VmctlGitId parsed = vmctl_git_id_parse (id);
  g_autoptr (GBytes) object = vmctl_object_read (reader, &parsed, "commit");

  if (object == NULL)
    return NULL;

  VmctlCommitFacts facts = { g_ptr_array_new () };
  g_autofree char *text = g_strdup (g_bytes_get_data (object, NULL));
  char *rest = text;

  while (rest != NULL && *rest != '\n')
    parse_header (&facts, strsep (&rest, "\n"));
  facts.subject = parse_subject (rest);
  return g_memdup2 (&facts, sizeof facts);
}

void
vmctl_commit_facts_free (VmctlCommitFacts *facts)
{
  g_ptr_array_unref (facts->parents);
  g_free (facts->subject);
  g_free (facts->author);
  g_free (facts->committer);
  g_free (facts);
}

static void
free_node (gpointer data)
{
  VmctlNode *node = data;

  g_ptr_array_unref (node->parents);
  g_ptr_array_unref (node->refs);
  g_free (node);
}

void
vmctl_history_free (VmctlHistory *history)
{
  g_ptr_array_unref (history->nodes);
  g_hash_table_unref (history->by_id);
  g_free (history);
}

typedef struct
{
  VmctlCommitSearch *search;
  VmctlHistory *history;
  const VmctlTraces *traces;
  GPtrArray *guests;   /* The ids at which the guest left refs. */
  GHashTable *commits; /* The commit that each id leads to, if the repository has that. */
} Tracing;

/* Takes @parents. */
static void
add_node (VmctlHistory *history, const char *id, GPtrArray *parents, gint64 time)
{
  VmctlNode *node = g_new (VmctlNode, 1);

  *node = (VmctlNode){ id, parents, time, .refs = g_ptr_array_new_null_terminated (0, NULL, TRUE) };
  g_ptr_array_add (history->nodes, node);
  g_hash_table_insert (history->by_id, (gpointer) id, node);
}

static void
add_lines (const Tracing *tracing, GString *input, const char *prefix, const GPtrArray *ids)
{
  VMCTL_FOREACH (const char, id, ids)
    if (g_hash_table_contains (tracing->commits, id))
      g_string_append_printf (input, "%s%s\n", prefix,
                              (char *) g_hash_table_lookup (tracing->commits, id));
}

/* Gives whether that was all. */
static gboolean
list_nodes (const Tracing *tracing)
{
  VmctlGit *git = tracing->search->git;
  g_autoptr (GString) input = g_string_new (NULL);
  char *line = NULL;

  add_lines (tracing, input, "", tracing->guests);
  add_lines (tracing, input, "", tracing->traces->visited);
  add_lines (tracing, input, "", tracing->traces->fetched);
  add_lines (tracing, input, "", tracing->search->users);
  if (input->len == 0)
    return TRUE;
  add_lines (tracing, input, "^", tracing->search->start);

  g_autoptr (GString) output =
      vmctl_git_run (git, git->scratch, input,
                     VMCTL_ARGV ("rev-list", "--timestamp", "--parents", "--date-order",
                                 ("--max-count=" G_STRINGIFY (MAX_NODES)), "--stdin"),
                     NULL);

  for (gsize at = 0; output != NULL && (line = vmctl_git_next (output, &at, '\n')) != NULL;)
    {
      gint64 time = g_ascii_strtoll (strsep (&line, " "), NULL, 10);
      const char *id = g_intern_string (strsep (&line, " "));
      GPtrArray *parents = g_ptr_array_new ();

      while (line != NULL)
        g_ptr_array_add (parents, (gpointer) g_intern_string (strsep (&line, " ")));
      add_node (tracing->history, id, parents, time);
    }
  return output != NULL && tracing->history->nodes->len < MAX_NODES;
}

/* Git gives up at one broken commit, which must not hide the others that the guest wrote. */
static void
salvage_nodes (const Tracing *tracing)
{
  VmctlCommitSearch *search = tracing->search;
  g_autoptr (GPtrArray) ids = g_ptr_array_new ();
  gint64 deadline = (g_get_monotonic_time () + search->deadline) / 2;

  VMCTL_FOREACH (const char, tip, tracing->guests)
    {
      const char *commit = g_hash_table_lookup (tracing->commits, tip);

      g_ptr_array_add (ids, (gpointer) (commit != NULL ? commit : tip));
    }
  for (guint i = 0; i < ids->len && g_get_monotonic_time () < deadline; i++)
    {
      const char *id = ids->pdata[i];
      g_autoptr (VmctlCommitFacts) facts =
          !g_hash_table_contains (tracing->history->by_id, id)
                  && vmctl_traces_arrival (tracing->traces, search, id) != 0
              ? vmctl_commit_facts_read (search->reader, id)
              : NULL;

      if (facts == NULL)
        continue;
      add_node (tracing->history, id, g_ptr_array_ref (facts->parents), facts->time);
      g_ptr_array_extend (ids, facts->parents, NULL, NULL);
    }
}

static VmctlNode *
find_node (const Tracing *tracing, const char *id)
{
  const char *commit = g_hash_table_lookup (tracing->commits, id);

  return g_hash_table_lookup (tracing->history->by_id, commit != NULL ? commit : id);
}

/* Calls @enter for @first, which may be NULL, and for the parents of each node that it accepts. */
static void
walk (const Tracing *tracing, VmctlNode *first, gboolean (*enter) (VmctlNode *, gconstpointer),
      gconstpointer data)
{
  g_autoptr (GPtrArray) stack = g_ptr_array_new ();

  for (g_ptr_array_add (stack, first); stack->len > 0;)
    {
      VmctlNode *node = g_ptr_array_steal_index (stack, stack->len - 1);

      if (node != NULL && enter (node, data))
        VMCTL_FOREACH (const char, parent, node->parents)
          g_ptr_array_add (stack, g_hash_table_lookup (tracing->history->by_id, parent));
    }
}

static gboolean
add_bit (VmctlNode *node, gconstpointer bit)
{
  gboolean is_new = (node->reached & GPOINTER_TO_UINT (bit)) == 0;

  node->reached |= GPOINTER_TO_UINT (bit);
  return is_new;
}

static void
reach (const Tracing *tracing, const GPtrArray *ids, guint bit)
{
  VMCTL_FOREACH (const char, id, ids)
    walk (tracing, find_node (tracing, id), add_bit, GUINT_TO_POINTER (bit));
}

/* Every entry of the stash reaches the branch that it was made on, which is not worth a word. */
static gboolean
add_ref (VmctlNode *node, gconstpointer name)
{
  guint count = node->refs->len;

  if (count >= (g_str_equal (name, VMCTL_GIT_STASH_REF) ? 1 : MAX_REFS)
      || (count > 0 && node->refs->pdata[count - 1] == name))
    return FALSE;
  g_ptr_array_add (node->refs, (gpointer) name);
  return TRUE;
}

static void
name_refs (const Tracing *tracing)
{
  GHashTable *refs = tracing->search->refs;
  g_autoptr (GList) names = g_list_sort (g_hash_table_get_keys (refs), (GCompareFunc) strcmp);

  for (int is_stash = 0; is_stash < 2; is_stash++)
    for (const GList *name = names; name != NULL; name = name->next)
      {
        VmctlNode *tip =
            find_node (tracing, g_intern_string (g_hash_table_lookup (refs, name->data)));

        if (tip == NULL
            || g_str_equal (vmctl_git_ref_name (name->data), VMCTL_GIT_STASH_REF) != is_stash)
          continue;
        tip->is_stash |= is_stash;
        walk (tracing, tip, add_ref, g_intern_string (is_stash ? VMCTL_GIT_STASH_REF : name->data));
      }
}

/* The guest may have pushed its own commit and fetched it back, or made it in a clone elsewhere. */
static gboolean
is_made_here (const Tracing *tracing, const VmctlNode *node)
{
  GHashTable *committers = tracing->traces->committers;

  if (g_hash_table_contains (tracing->traces->made, node->id))
    return TRUE;
  if (node->time <= tracing->search->worker->request->started / G_USEC_PER_SEC)
    return FALSE;

  g_autoptr (VmctlCommitFacts) facts =
      g_get_monotonic_time () < tracing->search->deadline
          ? vmctl_commit_facts_read (tracing->search->reader, node->id)
          : NULL;

  return facts == NULL || facts->committer == NULL || g_hash_table_size (committers) == 0
         || g_hash_table_contains (committers, facts->committer);
}

static void
find_maker (const Tracing *tracing, VmctlNode *node)
{
  gint64 arrival = vmctl_traces_arrival (tracing->traces, tracing->search, node->id);

  node->order = arrival;
  VMCTL_FOREACH (const char, id, node->parents)
    {
      const VmctlNode *parent = g_hash_table_lookup (tracing->history->by_id, id);

      node->order = MAX (node->order, parent != NULL ? parent->order : 0);
    }
  if (arrival == 0
      && ((node->reached & (BY_GUEST | BY_USER)) != BY_GUEST
          || vmctl_traces_is_hosts (tracing->search, node->id)))
    node->maker = VMCTL_MAKER_USER;
  else if ((node->reached & BY_FETCH) && !is_made_here (tracing, node))
    node->maker = VMCTL_MAKER_UPSTREAM;
  else
    node->maker = VMCTL_MAKER_GUEST;
}

static GHashTable *
look_up_all (const Tracing *tracing)
{
  g_autoptr (GPtrArray) ids = g_ptr_array_copy (tracing->guests, NULL, NULL);

  g_ptr_array_extend (ids, tracing->search->users, NULL, NULL);
  g_ptr_array_extend (ids, tracing->traces->fetched, NULL, NULL);
  g_ptr_array_extend (ids, tracing->traces->visited, NULL, NULL);
  return vmctl_git_look_up (tracing->search->git, ids, "^{commit}");
}

/* Whether a ref that the guest moved names an object that is gone. */
static gboolean
has_lost_tip (const Tracing *tracing)
{
  VMCTL_FOREACH (const char, id, tracing->guests)
    {
      VmctlGitFile tree;

      if (!g_hash_table_contains (tracing->commits, id)
          && (g_get_monotonic_time () >= tracing->search->deadline
              || !vmctl_object_find_tree (tracing->search->reader, vmctl_git_id_parse (id), &tree)))
        return TRUE;
    }
  return FALSE;
}

VmctlHistory *
vmctl_history_read (VmctlCommitSearch *search)
{
  VmctlHistory history = { g_ptr_array_new_with_free_func (free_node),
                           g_hash_table_new (NULL, NULL) };
  g_autoptr (VmctlTraces) traces = vmctl_traces_read (search);
  g_autoptr (GPtrArray) guests = g_ptr_array_new ();
  Tracing tracing = { search, &history, traces, guests };

  VMCTL_FOREACH_ELEMENT (const VmctlGitMove, move, search->repository->moves)
    if (move->new != move->old && vmctl_git_id_parse (move->new).size != 0)
      vmctl_git_add_ids (move->name, move->new, guests, NULL);

  g_autoptr (GHashTable) commits = look_up_all (&tracing);

  tracing.commits = commits;
  history.is_incomplete = !list_nodes (&tracing) || has_lost_tip (&tracing);
  if (history.is_incomplete)
    salvage_nodes (&tracing);
  reach (&tracing, guests, BY_GUEST);
  reach (&tracing, search->users, BY_USER);
  reach (&tracing, traces->fetched, BY_FETCH);
  name_refs (&tracing);
  VMCTL_FOREACH (const char, id, guests)
    {
      VmctlNode *tip = find_node (&tracing, id);

      if (tip != NULL)
        tip->is_tip = TRUE;
    }
  VMCTL_FOREACH (const char, id, traces->stashes)
    {
      VmctlNode *entry = find_node (&tracing, id);

      if (entry != NULL && entry->refs->len == 0)
        entry->is_stash = TRUE;
    }
  for (guint i = history.nodes->len; i > 0; i--)
    find_maker (&tracing, history.nodes->pdata[i - 1]);
  return g_memdup2 (&history, sizeof history);
}
