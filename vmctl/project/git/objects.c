/* Questions about a repository's objects, and the keeping of those that only an undo needs. */
#include "project/git/objects.h"

#include "base/crypto.h"
#include "base/fd.h"
#include "base/files.h"
#include "base/program.h"
#include "base/units.h"
#include "project/journal/worker.h"
#include "project/layout.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>

#define SUBMODULE_MODE 0160000
#define NAME_DIGITS 16

void
vmctl_git_add_ids (const char *name, const char *value, GPtrArray *tips, GPtrArray *blobs)
{
  VmctlGitStage stage;

  if (vmctl_git_indexed_path (name) != NULL)
    {
      while (blobs != NULL && vmctl_git_next_stage (&value, &stage))
        if (stage.mode != SUBMODULE_MODE && !(stage.flags & VMCTL_GIT_INTENDED))
          g_ptr_array_add (blobs, (gpointer) g_intern_string (stage.id));
    }
  else if (tips != NULL && value != NULL && *value != '\0' && vmctl_git_target (value) == NULL)
    g_ptr_array_add (tips, (gpointer) g_intern_string (value));
}

GPtrArray *
vmctl_git_list_tips (GHashTable *values)
{
  GPtrArray *tips = g_ptr_array_new ();

  VMCTL_FOREACH_PAIR (name, value, values)
    vmctl_git_add_ids (name, value, tips, NULL);
  return tips;
}

GHashTable *
vmctl_git_look_up (VmctlGit *git, const GPtrArray *ids, const char *suffix)
{
  g_autoptr (GHashTable) asked = g_hash_table_new (NULL, NULL);
  g_autoptr (GString) input = g_string_new (NULL);
  GHashTable *found = g_hash_table_new (NULL, NULL);
  char *line = NULL;

  VMCTL_FOREACH (char, id, ids)
    if (g_hash_table_add (asked, id))
      g_string_append_printf (input, "%s%s %s\n", id, suffix, id);

  g_autoptr (GString) output =
      input->len > 0 ? vmctl_git_run (
          git, git->scratch, input,
          VMCTL_ARGV ("cat-file", "--buffer", "--batch-check=%(objectname) %(rest)"), NULL)
                     : NULL;

  for (gsize at = 0; output != NULL && (line = vmctl_git_next (output, &at, ' ')) != NULL;)
    {
      const char *id = g_intern_string (vmctl_git_next (output, &at, '\n'));

      if (g_hash_table_contains (asked, id))
        g_hash_table_insert (found, (gpointer) id, (gpointer) g_intern_string (line));
    }
  return found;
}

/* Adds a line for each of @ids that the repository has, since git gives up at one that it lacks. */
static void
add_lines (VmctlGit *git, GString *input, const char *prefix, const GPtrArray *ids,
           const char *suffix)
{
  g_autoptr (GHashTable) found = vmctl_git_look_up (git, ids, suffix);

  VMCTL_FOREACH_PAIR (key, id, found)
    g_string_append_printf (input, "%s%s\n", prefix, (char *) id);
}

GString *
vmctl_git_list_unheld (VmctlGit *git, const GPtrArray *tips, const GPtrArray *holders,
                       GError **error)
{
  g_autoptr (GString) input = g_string_new (NULL);

  add_lines (git, input, "", tips, "^{commit}");
  if (input->len == 0)
    return g_steal_pointer (&input);
  add_lines (git, input, "^", holders, "^{commit}");
  return vmctl_git_run (
      git, git->scratch, input,
      VMCTL_ARGV ("rev-list", "--parents", "--topo-order", "--reverse", "--stdin"), error);
}

static gboolean
has_each (VmctlGit *git, const GPtrArray *ids)
{
  g_autoptr (GHashTable) found = vmctl_git_look_up (git, ids, "");

  for (guint i = 0; i < ids->len; i++)
    if (!g_hash_table_contains (found, ids->pdata[i]))
      return FALSE;
  return TRUE;
}

gboolean
vmctl_git_has_objects (VmctlGit *git, const GPtrArray *tips, const GPtrArray *blobs,
                       const GPtrArray *holders)
{
  g_autoptr (GString) input = g_string_new (NULL);

  if (!has_each (git, tips) || (!git->is_partial && !has_each (git, blobs)))
    return FALSE;
  if (tips->len == 0)
    return TRUE;
  for (guint i = 0; i < tips->len; i++)
    g_string_append_printf (input, "%s\n", (char *) tips->pdata[i]);
  add_lines (git, input, "^", holders, "^{commit}");

  g_autoptr (GString) output =
      vmctl_git_run (git, git->scratch, input,
                     VMCTL_ARGV ("rev-list", "--objects", "--quiet", "--stdin",
                                 git->is_partial ? "--missing=allow-any" : NULL),
                     NULL);

  return output != NULL;
}

static char *
prefix_of (const VmctlRepository *repository)
{
  g_autofree char *digest = vmctl_digest_strings (repository->folder, NULL);

  return g_strdup_printf (VMCTL_JOURNAL_OBJECTS "%.*s-", NAME_DIGITS, digest);
}

/* Adds to @list what @roots reach and @holders don't, and what isn't in @known yet. */
static void
list_objects (VmctlGit *git, const GPtrArray *roots, const GPtrArray *holders, const char *suffix,
              GHashTable *known, GString *list)
{
  g_autoptr (GString) input = g_string_new (NULL);
  const char *id = NULL;

  add_lines (git, input, "", roots, "");
  if (input->len == 0)
    return;
  add_lines (git, input, "^", holders, suffix);

  g_autoptr (GString) output =
      vmctl_git_run (git, git->scratch, input,
                     VMCTL_ARGV ("rev-list", "--objects", "--no-object-names", "--ignore-missing",
                                 "--missing=allow-any", "--stdin"),
                     NULL);

  for (gsize at = 0; output != NULL && (id = vmctl_git_next (output, &at, '\n')) != NULL;)
    if (g_hash_table_add (known, g_strdup (id)))
      g_string_append_printf (list, "%s\n", id);
}

/* Each pack has a list of its objects beside it, so that the next one need not have them again. */
static GHashTable *
read_known (const char *prefix)
{
  GHashTable *known = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_auto (GStrv) names = vmctl_list_dir (VMCTL_JAIL_JOURNAL, ".list");

  for (GStrv name = names; *name != NULL; name++)
    {
      g_autofree char *path = g_strconcat (VMCTL_JAIL_JOURNAL "/", *name, ".list", NULL);
      g_autoptr (GString) list =
          g_str_has_prefix (*name, prefix) ? vmctl_read_file (path, VMCTL_GIB, NULL) : NULL;
      const char *id = NULL;

      for (gsize at = 0; list != NULL && (id = vmctl_git_next (list, &at, '\n')) != NULL;)
        g_hash_table_add (known, g_strdup (id));
    }
  return known;
}

static void
write_pack (VmctlGit *git, const char *prefix, const GString *list)
{
  g_autofree char *digest = vmctl_digest (list->str, list->len);
  g_autofree char *stem =
      g_strdup_printf (VMCTL_JAIL_JOURNAL "/%s%.*s", prefix, NAME_DIGITS, digest);
  g_autofree char *pack_path = g_strconcat (stem, ".pack", NULL);
  g_autofree char *list_path = g_strconcat (stem, ".list", NULL);
  vmctl_autofd int input = memfd_create ("vmctl-git", MFD_CLOEXEC);
  vmctl_autofd int pack = open (pack_path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);

  git->max_output =
      CLAMP (vmctl_free_space (VMCTL_JAIL_JOURNAL) - VMCTL_JOURNAL_RESERVE, 0, git->max_output);
  if (!vmctl_write_sparsely (input, list->str, list->len, 0)
      || !vmctl_git_run_with_fds (git, git->scratch, input, pack,
                                  VMCTL_ARGV ("pack-objects", "-q", "--stdout"), NULL)
      || fdatasync (pack) < 0 || !vmctl_write_file (list_path, list->str, (gssize) list->len, NULL))
    unlink (pack_path);
}

/* A guest's `git fetch --depth` cuts history off without moving a ref. */
static const VmctlEntry *
find_cut (VmctlWorker *worker, const VmctlRepository *repository)
{
  g_autofree char *path = vmctl_path (repository->folder, "shallow");
  const VmctlEntry *entry = vmctl_journal_find (worker->journal, path);

  return entry != NULL && entry->stored.after.mode != 0
                 && !vmctl_state_untouched (&entry->first->stored.before, &entry->stored.after)
             ? entry->first
             : NULL;
}

/* Adds to @list what @tips reached before the cut, and what @holders don't reach now. */
static void
list_cut_off (VmctlWorker *worker, VmctlGit *git, const VmctlEntry *cut, GPtrArray *tips,
              GPtrArray *holders, GHashTable *known, GString *list)
{
  g_autoptr (GPtrArray) none = g_ptr_array_new ();
  g_autoptr (GString) safe = g_string_new (NULL);
  g_auto (VmctlContent) content = VMCTL_NO_CONTENT;

  list_objects (git, holders, none, "", known, safe);
  g_ptr_array_extend (tips, holders, NULL, NULL);
  if (vmctl_worker_read (worker, cut, &cut->stored.before, &content)
      && vmctl_git_set_shallow (git, &content))
    list_objects (git, tips, none, "", known, list);
}

void
vmctl_git_preserve (VmctlWorker *worker, const VmctlRepository *repository)
{
  const VmctlEntry *cut = find_cut (worker, repository);
  g_autoptr (GPtrArray) tips = g_ptr_array_new ();
  g_autoptr (GPtrArray) blobs = g_ptr_array_new ();
  g_autoptr (GPtrArray) bases = g_ptr_array_new ();

  VMCTL_FOREACH_ELEMENT (const VmctlGitMove, move, repository->moves)
    {
      g_auto (GStrv) between = g_strsplit (move->between != NULL ? move->between : "", "\n", -1);

      vmctl_git_add_ids (move->name, move->old, tips, blobs);
      if (vmctl_git_indexed_path (move->name) != NULL)
        vmctl_git_add_ids ("HEAD", move->old_base, bases, NULL);
      else
        for (GStrv value = between; *value != NULL; value++)
          vmctl_git_add_ids (move->name, *value, tips, NULL);
    }

  g_autoptr (VmctlGit) git = tips->len + blobs->len > 0 || cut != NULL
                                 ? vmctl_git_new (VMCTL_JAIL_WORK, repository->folder, NULL)
                                 : NULL;
  g_autoptr (GHashTable) now = vmctl_git_values_new ();

  /* The journal has the very files of a repository that the guest wrecked. */
  if (git == NULL || !vmctl_git_read_refs (git, git->folder, "", now, NULL))
    return;

  g_autofree char *prefix = prefix_of (repository);
  g_autoptr (GHashTable) known = read_known (prefix);
  g_autoptr (GPtrArray) holders = vmctl_git_list_tips (now);
  g_autoptr (GString) list = g_string_new (NULL);

  list_objects (git, tips, holders, "", known, list);
  list_objects (git, blobs, bases, "^{tree}", known, list);
  if (cut != NULL)
    list_cut_off (worker, git, cut, tips, holders, known, list);
  if (list->len > 0)
    write_pack (git, prefix, list);
}

void
vmctl_git_recover (VmctlGit *git, const VmctlRepository *repository)
{
  g_autofree char *prefix = prefix_of (repository);
  g_auto (GStrv) names = vmctl_list_dir (VMCTL_JAIL_JOURNAL, ".pack");
  vmctl_autofd int nowhere = open ("/dev/null", O_WRONLY | O_CLOEXEC);

  for (GStrv name = names; *name != NULL; name++)
    {
      g_autofree char *path = g_strconcat (VMCTL_JAIL_JOURNAL "/", *name, ".pack", NULL);
      vmctl_autofd int pack =
          g_str_has_prefix (*name, prefix) ? open (path, O_RDONLY | O_CLOEXEC) : -1;

      /* The first run of git only checks the pack, so that nothing of a damaged one reaches the
       * project. */
      if (pack >= 0
          && vmctl_git_run_with_fds (git, git->scratch, pack, nowhere,
                                     VMCTL_ARGV ("unpack-objects", "-q", "-n"), NULL)
          && lseek (pack, 0, SEEK_SET) == 0)
        vmctl_git_run_with_fds (git, git->scratch, pack, nowhere,
                                VMCTL_ARGV ("index-pack", "--stdin"), NULL);
    }
}
