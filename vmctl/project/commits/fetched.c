/* Lists what fetched commits bring to a repository's refs. The guest can pass any commit of its own
 * off as fetched, so each tip is compared with a commit that is the user's, or is judged too. */
#include "project/commits/work.h"

/* Each of this many branches is compared with the place where it left the user's history. Further
 * ones, and tags, are compared with the tip before them, which keeps the work linear. */
#define MAX_WHOLE_RANGES 20

/* The commits that end at a fetched one, along first parents. */
typedef struct
{
  const char *base; /* The commit that they build on, or NULL. */
  gint64 count;
} Range;

/* The range of a fetched commit from the user's history, and from the nearest tip. */
typedef struct
{
  Range whole;
  Range near;
} Ranges;

typedef struct
{
  VmctlCommitSearch *search;
  GHashTable *seen; /* A version that several tips bring is listed for the first. */
  GPtrArray *files; /* Of all entries. */
  gboolean is_incomplete;
} Fetching;

/* The commits that refs lead to directly, or through the guest's own commits or the stash. */
static GHashTable *
find_tips (const VmctlHistory *history)
{
  GHashTable *tips = g_hash_table_new (NULL, NULL);

  VMCTL_FOREACH (const VmctlNode, node, history->nodes)
    {
      if (node->is_tip)
        g_hash_table_add (tips, (gpointer) node->id);
      if (node->maker == VMCTL_MAKER_GUEST || node->is_stash)
        VMCTL_FOREACH (char, parent, node->parents)
          g_hash_table_add (tips, parent);
    }
  return tips;
}

/* The Ranges of each fetched commit's id. */
static GHashTable *
measure (const VmctlHistory *history, GHashTable *tips)
{
  GHashTable *all = g_hash_table_new_full (NULL, NULL, NULL, g_free);

  for (guint i = history->nodes->len; i > 0; i--)
    {
      const VmctlNode *node = history->nodes->pdata[i - 1];
      const char *parent = node->parents->len > 0 ? node->parents->pdata[0] : NULL;
      const Ranges *before = g_hash_table_lookup (all, parent);
      Ranges ranges = before != NULL ? *before : (Ranges){ { parent }, { parent } };

      if (g_hash_table_contains (tips, parent))
        ranges.near = (Range){ parent };
      ranges.whole.count++;
      ranges.near.count++;
      if (node->maker == VMCTL_MAKER_UPSTREAM)
        g_hash_table_insert (all, (gpointer) node->id, g_memdup2 (&ranges, sizeof ranges));
    }
  return all;
}

static void
add_entry (Fetching *fetching, const VmctlNode *tip, Range range)
{
  VmctlCommitSearch *search = fetching->search;
  VmctlStoredCommit *entry = vmctl_stored_commit_copy (
      &(VmctlStoredCommit){ search->repository->folder, tip->id, .refs = (GStrv) tip->refs->pdata,
                            .fetched = range.count });

  search->lacks_files = g_get_monotonic_time () >= search->deadline;

  g_autoptr (GPtrArray) files =
      search->lacks_files ? g_ptr_array_new () : vmctl_files_compare (search, range.base, tip->id);

  VMCTL_FOREACH (const VmctlCommitFile, file, files)
    if (g_hash_table_add (
            fetching->seen,
            g_strdup_printf ("%o %s %s", file->mode, file->id != NULL ? file->id : "", file->path)))
      g_ptr_array_add (entry->files, vmctl_commit_file_copy (file));
  entry->subject =
      g_strdup_printf ("[fetched] %s%.12s%s",
                       range.base != NULL ? "The net changes since " : "The files of a new history",
                       range.base != NULL ? range.base : "",
                       entry->files->len < files->len ? ", but for those of other tips" : "");
  search->listed_files += entry->files->len;
  g_ptr_array_extend (fetching->files, entry->files, NULL, NULL);
  if (search->lacks_files && !fetching->is_incomplete)
    g_ptr_array_add (entry->files,
                     vmctl_commit_file_copy (&(VmctlCommitFile){ search->repository->folder }));
  fetching->is_incomplete |= search->lacks_files;
  g_ptr_array_add (search->commits->work->fetched, entry);
}

void
vmctl_fetched_list (VmctlCommitSearch *search, const VmctlHistory *history)
{
  g_autoptr (GHashTable) tips = find_tips (history);
  g_autoptr (GHashTable) all = measure (history, tips);
  g_autoptr (GHashTable) seen = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (GHashTable) branches = g_hash_table_new (NULL, NULL);
  g_autoptr (GPtrArray) files = g_ptr_array_new ();
  Fetching fetching = { search, seen, files };
  guint count = 0;

  if (g_hash_table_size (all) == 0)
    return;
  VMCTL_FOREACH_PAIR (name, value, search->refs)
    if (!g_str_has_prefix (name, "refs/tags/"))
      g_hash_table_add (branches, (gpointer) g_intern_string (value));
  for (int is_tag = 0; is_tag < 2; is_tag++)
    VMCTL_FOREACH (const VmctlNode, node, history->nodes)
      {
        const Ranges *ranges = g_hash_table_lookup (all, node->id);

        if (ranges != NULL && g_hash_table_contains (tips, node->id)
            && is_tag == (node->is_tip && !g_hash_table_contains (branches, node->id)))
          add_entry (&fetching, node,
                     !is_tag && count++ < MAX_WHOLE_RANGES ? ranges->whole : ranges->near);
      }
  vmctl_blobs_take (search, files);
}
