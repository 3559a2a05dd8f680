/* Reads from the journal how commits came to a repository: which objects the guest wrote, and what
 * its reflogs say of them. */
#include "base/files.h"
#include "base/program.h"
#include "base/units.h"
#include "project/commits/work.h"
#include "project/git/config.h"
#include "project/git/reader.h"

#define MAX_LOG_SIZE (16 * VMCTL_MIB)
#define MAX_TOTAL_SIZE (512 * VMCTL_MIB)

/* A pack's index, in version 2, has this header, 256 counts, and then its sorted ids. */
#define INDEX_HEADER "\377tOc\0\0\0\2"
#define COUNT_SIZE 4
#define LAST_COUNT (sizeof INDEX_HEADER - 1 + (gsize) 255 * COUNT_SIZE)

/* The beginnings of a reflog's messages. */
#define MAKING                                                                                     \
  "^(commit|cherry-pick:|revert:|am:|[^:]*\\((pick|reword|edit|squash|fixup|continue)\\):"         \
  "|(merge|pull).*: Merge made by)"
#define FETCHING "^(clone:|fetch|pull)"

typedef struct
{
  GBytes *index;
  gint64 arrival; /* 0 for a pack that the guest found, and then removed or rewrote. */
} Pack;

GBytes *
vmctl_traces_read_file (VmctlWorker *worker, const char *path, gint64 limit)
{
  const VmctlEntry *entry = vmctl_journal_find (worker->journal, path);
  VmctlState now;

  if (entry != NULL && !S_ISREG (entry->stored.after.mode))
    return NULL;

  GBytes *left =
      entry != NULL ? vmctl_worker_read_bytes (worker, entry, &entry->stored.after, limit) : NULL;

  return left == NULL && vmctl_state_read (worker->work, path, &now) && S_ISREG (now.mode)
             ? vmctl_state_bytes (worker->work, path, &now, limit)
             : left;
}

static char *
loose_path (const VmctlCommitSearch *search, const char *id)
{
  return g_strdup_printf ("%s/objects/%.2s/%s", search->repository->folder, id, id + 2);
}

static gint64
arrival_of (const VmctlEntry *entry)
{
  return entry != NULL && entry->first->stored.before.mode == 0 ? entry->first->offset + 1 : 0;
}

static gboolean
pack_has (const Pack *pack, const VmctlGitId *id)
{
  VmctlGitReader reader = vmctl_git_reader_at (pack->index, LAST_COUNT);
  guint64 count = vmctl_git_take_number (&reader, COUNT_SIZE);
  const guchar *ids = vmctl_git_take (&reader, count * id->size);

  if (ids == NULL
      || memcmp (g_bytes_get_data (pack->index, NULL), INDEX_HEADER, sizeof INDEX_HEADER - 1) != 0)
    return FALSE;
  for (guint64 low = 0, high = count; low < high;)
    {
      guint64 middle = (low + high) / 2;
      int order = memcmp (id->bytes, ids + middle * id->size, id->size);

      if (order == 0)
        return TRUE;
      low = order > 0 ? middle + 1 : low;
      high = order < 0 ? middle : high;
    }
  return FALSE;
}

gint64
vmctl_traces_arrival (const VmctlTraces *traces, const VmctlCommitSearch *search, const char *id)
{
  g_autofree char *path = loose_path (search, id);
  const VmctlEntry *loose = vmctl_journal_find (search->worker->journal, path);
  VmctlGitId parsed = vmctl_git_id_parse (id);
  gint64 arrival = 0;
  VmctlState now;

  if (loose != NULL)
    return arrival_of (loose);
  /* The guest's `git gc` puts the user's objects into a new pack too. */
  VMCTL_FOREACH_ELEMENT (const Pack, pack, traces->packs)
    if (pack_has (pack, &parsed))
      {
        if (pack->arrival == 0)
          return 0;
        arrival = pack->arrival;
      }
  return arrival != 0 && vmctl_state_read (search->worker->work, path, &now) && now.mode != 0
             ? 0
             : arrival;
}

gboolean
vmctl_traces_is_hosts (const VmctlCommitSearch *search, const char *id)
{
  g_autofree char *path = loose_path (search, id);
  const VmctlEntry *entry = vmctl_journal_find (search->worker->journal, path);
  VmctlState found = entry != NULL ? entry->first->stored.before : (VmctlState){ 0 };

  return (entry != NULL || vmctl_state_read (search->worker->work, path, &found)) && found.mode != 0
         && MIN (vmctl_time_to_microseconds (found.mtime), vmctl_time_to_microseconds (found.ctime))
                > search->worker->request->started;
}

/* NULL unless @text begins with an id. */
static const char *
intern_id (const char *text)
{
  VmctlGitId id = vmctl_git_id_parse (text);

  return id.size != 0 ? g_intern_string (vmctl_git_id_print (&id).text) : NULL;
}

typedef struct
{
  VmctlTraces *traces;
  const VmctlCommitSearch *search;
  GRegex *making;
  GRegex *fetching;
} Reading;

/* A line is "OLD NEW NAME <ADDRESS> TIME ZONE\tMESSAGE". */
static void
read_log_line (const Reading *reading, char *line, gboolean is_remote)
{
  VmctlTraces *traces = reading->traces;
  const char *old = strsep (&line, " ");
  const char *id = intern_id (old) != NULL ? intern_id (line) : NULL;

  if (id == NULL)
    return;

  g_autofree char *path = loose_path (reading->search, id);
  const char *address = strchr (strsep (&line, "\t"), '<');
  const char *message = line != NULL ? line : "";

  if (address != NULL)
    g_hash_table_add (traces->committers, g_strndup (address + 1, strcspn (address + 1, ">")));
  if (arrival_of (vmctl_journal_find (reading->search->worker->journal, path)) != 0)
    g_ptr_array_add (traces->visited, (gpointer) id);
  if (g_regex_match (reading->making, message, 0, NULL))
    g_hash_table_add (traces->made, (gpointer) id);
  /* A pull also logs the commits that it makes, but on the branch. */
  else if (g_regex_match (reading->fetching, message, 0, NULL)
           && (is_remote || !g_str_has_prefix (message, "pull")))
    g_ptr_array_add (traces->fetched, (gpointer) id);
}

static gboolean
has_remote (const VmctlCommitSearch *search)
{
  g_autofree char *path = vmctl_path (search->git->folder, "config");
  g_autoptr (GPtrArray) settings = vmctl_git_read_config (path);

  for (guint i = 0; settings != NULL && i < settings->len; i++)
    if (g_pattern_match_simple ("remote.*.url", ((VmctlGitSetting *) settings->pdata[i])->name))
      return TRUE;
  return FALSE;
}

static void
read_lines (const Reading *reading, GBytes *bytes, const char *name)
{
  g_autofree char *text = g_strdup (g_bytes_get_data (bytes, NULL));

  for (char *rest = text; rest != NULL;)
    {
      char *line = strsep (&rest, "\n");

      if (g_str_has_prefix (name, "logs/"))
        read_log_line (reading, line, vmctl_git_is_remote (name + strlen ("logs/")));
      else if (intern_id (line) != NULL)
        g_ptr_array_add (reading->traces->fetched, (gpointer) intern_id (line));
    }
}

static void
clear_pack (gpointer pack)
{
  g_bytes_unref (((Pack *) pack)->index);
}

/* Gives how many bytes it read. */
static gsize
read_entry (const Reading *reading, const VmctlEntry *entry, gboolean is_clone)
{
  VmctlWorker *worker = reading->search->worker;
  const char *name =
      vmctl_git_local_name (vmctl_repository_inside (reading->search->repository, entry->path));
  gboolean is_pack = g_str_has_prefix (name, "objects/pack/") && g_str_has_suffix (name, ".idx");
  g_autoptr (GBytes) bytes = NULL;

  if (is_pack && arrival_of (entry) == 0)
    bytes =
        vmctl_worker_read_bytes (worker, entry, &entry->first->stored.before, VMCTL_GIT_MAX_BLOB);
  else if (is_pack)
    bytes = vmctl_traces_read_file (worker, entry->path, VMCTL_GIT_MAX_BLOB);
  /* A clone logs none of the refs that it brings, but packs them. */
  else if (g_str_has_prefix (name, "logs/") || g_str_equal (name, "FETCH_HEAD")
           || (is_clone && g_str_equal (name, "packed-refs")))
    bytes = vmctl_traces_read_file (worker, entry->path, MAX_LOG_SIZE);
  if (bytes == NULL)
    return 0;
  if (is_pack)
    g_array_append_vals (reading->traces->packs, &(Pack){ g_bytes_ref (bytes), arrival_of (entry) },
                         1);
  else
    read_lines (reading, bytes, name);
  return g_bytes_get_size (bytes);
}

/* No reflog names an entry of the stash once it is dropped, so this goes through the objects. */
static void
find_stashes (const VmctlCommitSearch *search, VmctlTraces *traces)
{
  g_autofree char *log = vmctl_path (search->repository->folder, "logs", VMCTL_GIT_STASH_REF);
  g_autofree char *objects = g_strconcat (search->repository->folder, "/objects/", NULL);
  g_autoptr (GString) input = g_string_new (NULL);
  char *line = NULL;

  if (vmctl_journal_find (search->worker->journal, log) == NULL)
    return;
  VMCTL_FOREACH (const VmctlEntry, entry, search->worker->entries)
    {
      const char *name =
          g_str_has_prefix (entry->path, objects) ? entry->path + strlen (objects) : "";
      g_autofree char *id = strlen (name) > 3 ? g_strdup_printf ("%.2s%s", name, name + 3) : NULL;

      if (id != NULL && arrival_of (entry) != 0 && intern_id (id) != NULL)
        g_string_append_printf (input, "%s\n", intern_id (id));
    }

  g_autoptr (GString) output = vmctl_git_run (
      search->git, search->git->scratch, input,
      VMCTL_ARGV ("cat-file", "--buffer", "--batch-check=%(objecttype) %(objectname)"), NULL);

  for (gsize at = 0; output != NULL && g_get_monotonic_time () < search->deadline
                     && (line = vmctl_git_next (output, &at, '\n')) != NULL;)
    {
      const char *id = g_str_equal (strsep (&line, " "), "commit") ? intern_id (line) : NULL;
      g_autoptr (VmctlCommitFacts) facts =
          id != NULL ? vmctl_commit_facts_read (search->reader, id) : NULL;

      if (facts != NULL && facts->parents->len > 1
          && (g_str_has_prefix (facts->subject, "WIP on ")
              || g_str_has_prefix (facts->subject, "On ")))
        g_ptr_array_add (traces->stashes, (gpointer) id);
    }
  g_ptr_array_extend (traces->visited, traces->stashes, NULL, NULL);
}

VmctlTraces *
vmctl_traces_read (const VmctlCommitSearch *search)
{
  VmctlTraces traces = { g_ptr_array_new (),
                         g_hash_table_new (NULL, NULL),
                         g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL),
                         g_ptr_array_new (),
                         g_ptr_array_new (),
                         g_array_new (FALSE, FALSE, sizeof (Pack)) };
  g_autoptr (GRegex) making = g_regex_new (MAKING, G_REGEX_RAW, 0, NULL);
  g_autoptr (GRegex) fetching = g_regex_new (FETCHING, G_REGEX_RAW, 0, NULL);
  Reading reading = { &traces, search, making, fetching };
  gboolean is_clone = search->repository->made && has_remote (search);
  g_autofree char *tables = vmctl_path (search->git->folder, "reftable");
  gsize size = 0;

  g_array_set_clear_func (traces.packs, clear_pack);
  VMCTL_FOREACH (const VmctlEntry, entry, search->worker->entries)
    if (size < MAX_TOTAL_SIZE && vmctl_path_within (entry->path, search->repository->folder))
      size += read_entry (&reading, entry, is_clone);
  /* Reftables have their logs inside, where they are not read. */
  if (is_clone && g_file_test (tables, G_FILE_TEST_IS_DIR))
    VMCTL_FOREACH_PAIR (name, value, search->refs)
      if (vmctl_git_is_remote (name) && intern_id (value) != NULL)
        g_ptr_array_add (traces.fetched, (gpointer) intern_id (value));
  find_stashes (search, &traces);
  return g_memdup2 (&traces, sizeof traces);
}

void
vmctl_traces_free (VmctlTraces *traces)
{
  g_ptr_array_unref (traces->fetched);
  g_hash_table_unref (traces->made);
  g_hash_table_unref (traces->committers);
  g_ptr_array_unref (traces->visited);
  g_ptr_array_unref (traces->stashes);
  g_array_unref (traces->packs);
  g_free (traces);
}
