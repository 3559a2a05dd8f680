/* Vets the files by which git would show another history: refs that replace an object, however they
 * are stored, and the list of commits at which history is cut off. A loose replace ref is held. */
#include "base/error.h"
#include "base/files.h"
#include "base/program.h"
#include "project/git/program.h"
#include "project/git/reftable.h"
#include "project/layout.h"
#include "project/view/truth.h"

#define HEX "0123456789abcdef"

static GHashTable *
new_set (void)
{
  return g_hash_table_new_full (g_bytes_hash, g_bytes_equal, (GDestroyNotify) g_bytes_unref, NULL);
}

static gboolean
holds_text (GBytes *bytes, const char *text)
{
  gsize size = 0;
  const void *data = g_bytes_get_data (bytes, &size);

  return size > 0 && memmem (data, size, text, strlen (text)) != NULL;
}

/* None if @bytes is NULL. A 0 in a line becomes a space, so that it hides nothing. */
static GStrv
split_lines (GBytes *bytes)
{
  gsize size = 0;
  const char *data = bytes != NULL ? g_bytes_get_data (bytes, &size) : NULL;
  g_autoptr (GPtrArray) lines = g_ptr_array_new ();

  for (gsize at = 0; at < size;)
    {
      const char *end = memchr (data + at, '\n', size - at);
      gsize length = end != NULL ? (gsize) (end - data) - at : size - at;
      char *line = g_malloc0 (length + 1);

      for (gsize i = 0; i < length; i++)
        line[i] = (char) (data[at + i] != '\0' ? data[at + i] : ' ');
      g_ptr_array_add (lines, line);
      at += length + 1;
    }
  g_ptr_array_add (lines, NULL);
  return (GStrv) g_ptr_array_steal (lines, NULL);
}

/* The lines of the host's file @name in @folder. */
static GHashTable *
read_lines (VmctlGuard *guard, const char *folder, const char *name)
{
  g_autoptr (GBytes) bytes = vmctl_truth_read_in (guard, folder, name);
  g_autofree GStrv lines = split_lines (bytes);
  GHashTable *set = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);

  for (GStrv line = lines; *line != NULL; line++)
    g_hash_table_add (set, *line);
  return set;
}

/* Through a symbolic ref, the user's own next commit or fetch would make a replace ref. */
VmctlRuling
vmctl_truth_vet_ref (const VmctlSuspect *suspect)
{
  g_autoptr (GBytes) bytes = vmctl_truth_read (suspect->guard, suspect->place);
  g_autofree char *text =
      bytes != NULL ? g_strndup (g_bytes_get_data (bytes, NULL), g_bytes_get_size (bytes)) : NULL;
  g_autofree char *target = text != NULL && g_str_has_prefix (text, "ref:")
                                ? vmctl_fold_path (g_strchug (text + strlen ("ref:")))
                                : NULL;

  return vmctl_truthful_if (
      bytes != NULL && !(target != NULL && g_str_has_prefix (target, VMCTL_GIT_REPLACE_PREFIX)));
}

/* The line of packed-refs for the host's loose ref @name, or NULL. */
static char *
pack_loose (VmctlGuard *guard, const char *folder, const char *name)
{
  g_autoptr (GBytes) bytes =
      vmctl_path_is_plain (name) ? vmctl_truth_read_in (guard, folder, name) : NULL;
  g_auto (GStrv) lines = split_lines (bytes);

  return lines[0] != NULL ? g_strconcat (lines[0], " ", name, NULL) : NULL;
}

static gboolean
is_new_replacement (const VmctlSuspect *suspect, const char *line, GHashTable *hosts)
{
  const char *name = strstr (line, VMCTL_GIT_REPLACE_PREFIX);

  /* A branch may have those words further on in its name. */
  if (name == NULL || (name > line && !g_ascii_isspace (name[-1]))
      || g_hash_table_contains (hosts, line))
    return FALSE;

  g_autofree char *loose = pack_loose (suspect->guard, suspect->folder, name);

  return g_strcmp0 (loose, line) != 0;
}

/* This file can't be held: git would go on to remove the loose refs that it takes for packed. */
VmctlRuling
vmctl_truth_vet_packed_refs (const VmctlSuspect *suspect)
{
  g_autoptr (GBytes) bytes = vmctl_truth_read (suspect->guard, suspect->place);

  if (bytes == NULL || !holds_text (bytes, VMCTL_GIT_REPLACE_PREFIX))
    return vmctl_truthful_if (bytes != NULL);

  g_autoptr (GHashTable) hosts = read_lines (suspect->guard, suspect->folder, "packed-refs");
  g_auto (GStrv) lines = split_lines (bytes);
  g_autoptr (GString) kept = g_string_new (NULL);
  gboolean is_left_out = FALSE;
  gboolean is_mended = FALSE;

  for (GStrv line = lines; *line != NULL; line++)
    {
      /* What a tag leads to follows on a line of its own. */
      is_left_out = (is_left_out && **line == '^') || is_new_replacement (suspect, *line, hosts);
      is_mended |= is_left_out;
      if (!is_left_out)
        g_string_append_c (g_string_append (kept, *line), '\n');
    }
  return is_mended ? (VmctlRuling){ VMCTL_MENDED, g_string_free_to_bytes (g_steal_pointer (&kept)) }
                   : vmctl_truthful_if (TRUE);
}

gboolean
vmctl_truth_is_packing (VmctlGuard *guard, const char *path, const VmctlState *own)
{
  const char *name = strstr (path, "/refs/replace");
  g_autofree char *folder = name != NULL ? g_strndup (path, (gsize) (name++ - path)) : NULL;

  if (folder == NULL || !vmctl_repositories_has (guard, folder))
    return FALSE;
  /* The folder is made for the ref's lock, and is left behind. */
  if (own->mode != 0)
    return S_ISDIR (own->mode) && g_str_equal (name, "refs/replace");

  g_autofree char *line = pack_loose (guard, folder, name);
  g_autoptr (GBytes) packed = vmctl_truth_read_in (guard, folder, "packed-refs");
  g_autofree char *whole = line != NULL ? g_strconcat ("\n", line, "\n", NULL) : NULL;

  return whole != NULL && packed != NULL && holds_text (packed, whole);
}

static gboolean
is_table_name (const char *name)
{
  return strchr (name, '/') == NULL
         && (g_str_has_suffix (name, ".ref") || g_str_has_suffix (name, ".log"));
}

/* When git merges tables, it copies the user's own replace refs. */
VmctlRuling
vmctl_truth_vet_table (const VmctlSuspect *suspect)
{
  g_autoptr (GBytes) bytes = vmctl_truth_read (suspect->guard, suspect->place);
  g_autoptr (GHashTable) records = new_set ();
  g_autoptr (GHashTable) users = new_set ();

  if (bytes == NULL || !vmctl_reftable_list_replacing (bytes, records))
    return vmctl_truthful_if (FALSE);
  if (g_hash_table_size (records) == 0)
    return vmctl_truthful_if (TRUE);

  g_autofree char *folder = vmctl_path (suspect->folder, "reftable");
  g_autoptr (GHashTable) names = read_lines (suspect->guard, folder, "tables.list");

  VMCTL_FOREACH_PAIR (name, unused, names)
    {
      g_autoptr (GBytes) table =
          is_table_name (name) ? vmctl_truth_read_in (suspect->guard, folder, name) : NULL;

      if (table != NULL)
        vmctl_reftable_list_replacing (table, users);
    }
  VMCTL_FOREACH_PAIR (record, unused, records)
    if (!g_hash_table_contains (users, record))
      return vmctl_truthful_if (FALSE);
  return vmctl_truthful_if (TRUE);
}

/* A table of any other name has not been vetted. */
VmctlRuling
vmctl_truth_vet_table_list (const VmctlSuspect *suspect)
{
  g_autoptr (GBytes) bytes = vmctl_truth_read (suspect->guard, suspect->place);
  g_auto (GStrv) names = split_lines (bytes);

  for (GStrv name = names; *name != NULL; name++)
    if (**name != '\0' && (!is_table_name (*name) || strchr (*name, ' ') != NULL))
      return vmctl_truthful_if (FALSE);
  return vmctl_truthful_if (bytes != NULL);
}

static GBytes *
join_lines (const GPtrArray *lines, const char *except)
{
  GString *text = g_string_new (NULL);

  VMCTL_FOREACH (const char, line, lines)
    if (line != except)
      g_string_append_c (g_string_append (text, line), '\n');
  return g_string_free_to_bytes (text);
}

/* Whether the repository has the commit @id and all before it, up to the @cuts but for @except.
 * If git gives no answer, sets *@has_failed. */
static gboolean
has_history (VmctlGit *git, const char *id, const GPtrArray *cuts, const char *except,
             gboolean *has_failed)
{
  g_auto (VmctlContent) content = vmctl_content_of_bytes (join_lines (cuts, except));
  g_autoptr (GError) error = NULL;
  g_autoptr (GString) output =
      vmctl_git_set_shallow (git, &content) ? vmctl_git_run (
          git, git->scratch, NULL, VMCTL_ARGV ("rev-list", "--quiet", id, "--"), &error)
                                            : NULL;

  *has_failed |= output == NULL && !vmctl_error_is (error, INVALID_DATA);
  return output != NULL;
}

/* History may end only at a commit whose parents the repository lacks. Other cuts are left out for
 * the guest too, or its gc would remove the commits behind them. */
VmctlRuling
vmctl_truth_vet_shallow (const VmctlSuspect *suspect)
{
  VmctlGuard *guard = suspect->guard;

  if (vmctl_repositories_is_guests (guard, suspect->folder) || !vmctl_git_is_installed ())
    return vmctl_truthful_if (TRUE);

  g_autoptr (GBytes) bytes = vmctl_truth_read (guard, suspect->place);
  g_autoptr (VmctlGit) git = vmctl_git_new (VMCTL_JAIL_WORK, suspect->folder, NULL);
  g_autoptr (GHashTable) hosts = read_lines (guard, suspect->folder, "shallow");
  g_auto (GStrv) lines = split_lines (bytes);
  g_autoptr (GPtrArray) cuts = g_ptr_array_new ();
  gboolean has_failed = bytes == NULL || git == NULL;

  for (GStrv id = lines; !has_failed && *id != NULL; id++)
    {
      has_failed = strspn (*id, HEX) != strlen (*id) || strlen (*id) != (git->is_sha256 ? 64 : 40);
      g_ptr_array_add (cuts, *id);
    }
  /* The view doesn't see borrowed objects, so there a commit that it misses may be a real one. */
  for (GStrv id = lines; !has_failed && *id != NULL; id++)
    if (!g_hash_table_contains (hosts, *id)
        && (has_history (git, *id, cuts, *id, &has_failed)
            || (!git->borrows && !has_history (git, *id, cuts, NULL, &has_failed))))
      g_ptr_array_remove (cuts, *id);
  if (has_failed || cuts->len == g_strv_length (lines))
    return vmctl_truthful_if (!has_failed);
  return (VmctlRuling){ VMCTL_MENDED, cuts->len > 0 ? join_lines (cuts, NULL) : NULL };
}
