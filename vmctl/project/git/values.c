/* A repository's state as one table of names and values, however it is stored. */
#include "project/git/values.h"

#include "base/error.h"
#include "base/files.h"
#include "base/program.h"
#include "project/git/files.h"

#define MAX_STASH_ENTRIES 10000
#define MAX_SYMBOLIC_DEPTH 5
#define COUNT_LABEL "only has "
#define FLAGS_LABEL "\tflags: "

GHashTable *
vmctl_git_values_new (void)
{
  return g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
}

const char *
vmctl_git_target (const char *value)
{
  return value != NULL && g_str_has_prefix (value, VMCTL_GIT_SYMBOLIC)
             ? value + strlen (VMCTL_GIT_SYMBOLIC)
             : NULL;
}

const char *
vmctl_git_resolve (GHashTable *values, const char *name)
{
  const char *value = g_hash_table_lookup (values, name);

  for (int depth = 0; vmctl_git_target (value) != NULL; depth++)
    value =
        depth < MAX_SYMBOLIC_DEPTH ? g_hash_table_lookup (values, vmctl_git_target (value)) : NULL;
  return value;
}

const char *
vmctl_git_local_name (const char *name)
{
  return name + vmctl_git_checkout_length (name);
}

const char *
vmctl_git_ref_name (const char *name)
{
  return g_str_has_prefix (name, VMCTL_GIT_STASH_PREFIX) ? VMCTL_GIT_STASH_REF
                                                         : vmctl_git_local_name (name);
}

const char *
vmctl_git_beside (const char *name, const char *local)
{
  g_autofree char *joined =
      g_strdup_printf ("%.*s%s", (int) vmctl_git_checkout_length (name), name, local);

  return g_intern_string (joined);
}

const char *
vmctl_git_indexed_path (const char *name)
{
  const char *local = vmctl_git_local_name (name);

  return g_str_has_prefix (local, VMCTL_GIT_INDEX_PREFIX) ? local + strlen (VMCTL_GIT_INDEX_PREFIX)
                                                          : NULL;
}

const char *
vmctl_git_file_of (const char *name)
{
  if (vmctl_git_indexed_path (name) != NULL)
    return vmctl_git_beside (name, "index");
  return g_intern_string (g_str_has_prefix (name, VMCTL_GIT_STASH_PREFIX) ? VMCTL_GIT_STASH_REF
                                                                          : name);
}

gboolean
vmctl_git_is_remote (const char *name)
{
  return g_str_has_prefix (name, "refs/remotes/") || g_str_has_prefix (name, "refs/prefetch/");
}

gboolean
vmctl_git_next_stage (const char **value, VmctlGitStage *stage)
{
  const char *end = *value != NULL ? strchr (*value, '\n') : NULL;
  g_autofree char *line = end != NULL ? g_strndup (*value, (gsize) (end - *value)) : NULL;
  g_auto (GStrv) words = line != NULL ? g_strsplit (line, " ", 4) : NULL;

  if (words == NULL || g_strv_length (words) < 4)
    return FALSE;
  stage->mode = (guint) g_ascii_strtoull (words[0], NULL, 8);
  g_strlcpy (stage->id, words[1], sizeof stage->id);
  stage->stage = (guint) g_ascii_strtoull (words[2], NULL, 10);
  stage->flags = (guint) g_ascii_strtoull (words[3], NULL, 16);
  *value = end + 1;
  return TRUE;
}

/* Git answers for one entry more than there are if the oldest replaced another, and tells their
 * true number only when it is asked for far too many. */
static guint
count_stash (VmctlGit *git, const char *dir)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GString) output = vmctl_git_run (
      git, dir, NULL,
      VMCTL_ARGV ("rev-parse", (VMCTL_GIT_STASH_REF "@{" G_STRINGIFY (MAX_STASH_ENTRIES) "}")),
      &error);
  const char *count = output == NULL ? strstr (error->message, COUNT_LABEL) : NULL;

  return count != NULL ? (guint) g_ascii_strtoull (count + strlen (COUNT_LABEL), NULL, 10)
                       : MAX_STASH_ENTRIES;
}

/* Uses rev-parse, since that needs none of the commits, which the guest may have removed. */
GPtrArray *
vmctl_git_read_stash (VmctlGit *git, const char *dir)
{
  GPtrArray *ids = g_ptr_array_new_with_free_func (g_free);
  guint count = count_stash (git, dir);

  for (guint batch = count; batch > 0 && ids->len < count;)
    {
      g_autoptr (GPtrArray) arguments = g_ptr_array_new_null_terminated (batch, g_free, TRUE);

      g_ptr_array_add (arguments, g_strdup ("rev-parse"));
      for (guint i = 0; i < batch; i++)
        g_ptr_array_add (arguments, g_strdup_printf (VMCTL_GIT_STASH_REF "@{%u}", ids->len + i));

      g_autoptr (GString) output =
          vmctl_git_run (git, dir, NULL, (const char *const *) arguments->pdata, NULL);
      const char *id = NULL;

      for (gsize at = 0; output != NULL && (id = vmctl_git_next (output, &at, '\n')) != NULL;)
        g_ptr_array_add (ids, g_strdup (id));
      /* Where the number is not known, a batch fails if it reaches past the end. */
      batch = MIN (output != NULL ? batch : batch / 2, count - ids->len);
    }
  return ids;
}

static void
read_head (VmctlGit *git, const char *dir, const char *checkout, GHashTable *values)
{
  g_autoptr (GString) target =
      vmctl_git_run (git, dir, NULL, VMCTL_ARGV ("symbolic-ref", "-q", "HEAD"), NULL);
  g_autoptr (GString) id =
      target == NULL ? vmctl_git_run (git, dir, NULL, VMCTL_ARGV ("rev-parse", "HEAD"), NULL)
                     : NULL;

  if (target != NULL || id != NULL)
    g_hash_table_insert (values, g_strconcat (checkout, "HEAD", NULL),
                         g_strchomp (target != NULL
                                         ? g_strconcat (VMCTL_GIT_SYMBOLIC, target->str, NULL)
                                         : g_strdup (id->str)));
}

gboolean
vmctl_git_read_refs (VmctlGit *git, const char *dir, const char *checkout, GHashTable *values,
                     GError **error)
{
  g_autofree char *own = vmctl_path (dir, checkout);
  g_autoptr (GString) output = vmctl_git_run (
      git, own, NULL,
      VMCTL_ARGV ("for-each-ref", "--format=%(refname) %(objectname) %(symref)",
                  *checkout != '\0' ? "refs/bisect" : NULL, "refs/rewritten", "refs/worktree"),
      error);
  const char *name = NULL;

  if (output == NULL)
    return FALSE;
  for (gsize at = 0; (name = vmctl_git_next (output, &at, ' ')) != NULL;)
    {
      const char *id = vmctl_git_next (output, &at, ' ');
      const char *target = vmctl_git_next (output, &at, '\n');

      if (id == NULL || target == NULL)
        break;
      g_hash_table_insert (values, g_strconcat (checkout, name, NULL),
                           *target != '\0' ? g_strconcat (VMCTL_GIT_SYMBOLIC, target, NULL)
                                           : g_strdup (id));
    }
  read_head (git, own, checkout, values);

  g_autoptr (GPtrArray) stash =
      *checkout == '\0' && g_hash_table_contains (values, VMCTL_GIT_STASH_REF)
          ? vmctl_git_read_stash (git, own)
          : NULL;

  for (guint i = 0; stash != NULL && i < stash->len; i++)
    g_hash_table_insert (values, g_strconcat (VMCTL_GIT_STASH_PREFIX, stash->pdata[i], NULL),
                         g_strdup (stash->pdata[i]));
  return TRUE;
}

/* Only --debug tells an entry made by `git add -N` from that of an empty file. */
gboolean
vmctl_git_read_index (VmctlGit *git, const char *dir, const char *checkout, GHashTable *values,
                      GError **error)
{
  g_autofree char *own = vmctl_path (dir, checkout);
  g_autoptr (GString) output =
      vmctl_git_run (git, own, NULL, VMCTL_ARGV ("ls-files", "-z", "--stage", "--debug"), error);
  const char *stage = NULL;

  for (gsize at = 0; output != NULL && (stage = vmctl_git_next (output, &at, '\t')) != NULL;)
    {
      const char *path = vmctl_git_next (output, &at, '\0');
      const char *flags = NULL;

      for (const char *line = path; line != NULL && flags == NULL;)
        if ((line = vmctl_git_next (output, &at, '\n')) != NULL)
          flags = strstr (line, FLAGS_LABEL);
      if (flags == NULL || !vmctl_path_is_plain (path))
        return vmctl_fail (error, INVALID_DATA, "git's index lists a path that it can't have");

      char *name = g_strconcat (checkout, VMCTL_GIT_INDEX_PREFIX, path, NULL);
      const char *earlier = g_hash_table_lookup (values, name);
      guint64 bits = g_ascii_strtoull (flags + strlen (FLAGS_LABEL), NULL, 16)
                     & (VMCTL_GIT_ASSUMED_UNCHANGED | VMCTL_GIT_INTENDED | VMCTL_GIT_SKIPPED);

      g_hash_table_insert (
          values, name,
          g_strdup_printf ("%s%s %x\n", earlier != NULL ? earlier : "", stage, (guint) bits));
    }
  return output != NULL;
}
