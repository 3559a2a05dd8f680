/* Turns a journal into changes: finds the renames, the traits that flags go by, and the patches. */
#include "base/crypto.h"
#include "base/files.h"
#include "base/json.h"
#include "base/patch.h"
#include "project/git.h"
#include "project/journal/history.h"
#include "project/layout.h"

#define COMPARED_HEAD (1 << 20)

static const VmctlState *
after_of (const VmctlChange *change)
{
  return &change->entry->stored.after;
}

static gboolean
is_file (const VmctlState *state)
{
  return S_ISREG (state->mode) || S_ISLNK (state->mode);
}

/* Files with the same key are very likely equal. Empty ones have none, since any two are. */
static char *
content_key (VmctlHistory *history, const VmctlEntry *entry, const VmctlState *state)
{
  g_auto (VmctlContent) content = VMCTL_NO_CONTENT;
  g_autoptr (GBytes) head = state->size > 0 && vmctl_history_read (history, entry, state, &content)
                                ? vmctl_content_read (&content, COMPARED_HEAD)
                                : NULL;
  g_autofree char *digest =
      head != NULL ? vmctl_digest (g_bytes_get_data (head, NULL), g_bytes_get_size (head)) : NULL;

  return digest != NULL ? g_strdup_printf ("%o %" G_GINT64_FORMAT " %s", state->mode & S_IFMT,
                                           state->size, digest)
                        : NULL;
}

static char *
origin_key (VmctlHistory *history, const VmctlEntry *entry, const VmctlState *state)
{
  return state->origin != 0 ? g_strdup_printf ("%" G_GINT64_FORMAT, state->origin) : NULL;
}

static gboolean
is_unpaired (const VmctlChange *change)
{
  return change->from == NULL && !change->moved_away
         && vmctl_git_folder_length (change->entry->path) == 0;
}

/* Pairs deleted files with added ones that have the same key. */
static void
find_renames (VmctlHistory *history, GArray *changes, gboolean by_content)
{
  char *(*key_of) (VmctlHistory *, const VmctlEntry *, const VmctlState *) =
      by_content ? content_key : origin_key;
  g_autoptr (GHashTable) deleted =
      g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify) g_queue_free);
  g_autoptr (GHashTable) added_sizes = g_hash_table_new (NULL, NULL);

  for (guint i = 0; i < changes->len; i++)
    if (g_array_index (changes, VmctlChange, i).before->mode == 0)
      g_hash_table_add (
          added_sizes,
          GSIZE_TO_POINTER (after_of (&g_array_index (changes, VmctlChange, i))->size));
  for (guint i = 0; i < changes->len; i++)
    {
      VmctlChange *change = &g_array_index (changes, VmctlChange, i);
      g_autofree char *key =
          is_unpaired (change) && is_file (change->before) && after_of (change)->mode == 0
                  && (!by_content
                      || g_hash_table_contains (added_sizes,
                                                GSIZE_TO_POINTER (change->before->size)))
              ? key_of (history, change->entry, change->before)
              : NULL;

      if (key != NULL && !g_hash_table_contains (deleted, key))
        g_hash_table_insert (deleted, g_strdup (key), g_queue_new ());
      if (key != NULL)
        g_queue_push_tail (g_hash_table_lookup (deleted, key), change);
    }
  for (guint i = 0; i < changes->len && g_hash_table_size (deleted) > 0; i++)
    {
      VmctlChange *change = &g_array_index (changes, VmctlChange, i);
      g_autofree char *key =
          is_unpaired (change) && change->before->mode == 0 && is_file (after_of (change))
              ? key_of (history, change->entry, after_of (change))
              : NULL;
      GQueue *sources = key != NULL ? g_hash_table_lookup (deleted, key) : NULL;
      VmctlChange *source = sources != NULL ? g_queue_pop_head (sources) : NULL;

      if (source != NULL)
        {
          change->from = source->entry;
          change->before = source->before;
          source->moved_away = TRUE;
        }
    }
}

GArray *
vmctl_history_changes (VmctlHistory *history)
{
  GArray *changes = g_array_new (FALSE, FALSE, sizeof (VmctlChange));

  for (guint i = 0; i < history->entries->len; i++)
    {
      const VmctlEntry *entry = history->entries->pdata[i];
      VmctlChange change = { entry, &entry->first->stored.before };

      /* To have taken back an edit of the user's is a change too. */
      if (vmctl_history_same (history, entry, change.before, &entry->stored.after))
        change.before = &entry->stored.before;
      if (change.before != &entry->stored.before
          || !vmctl_history_same (history, entry, change.before, &entry->stored.after))
        g_array_append_val (changes, change);
    }
  find_renames (history, changes, FALSE);
  find_renames (history, changes, TRUE);
  return changes;
}

static GBytes *
read_whole (VmctlHistory *history, const VmctlEntry *entry, const VmctlState *state)
{
  g_auto (VmctlContent) content = VMCTL_NO_CONTENT;

  return is_file (state) && state->size <= VMCTL_PATCH_MAX_SIZE
                 && vmctl_history_read (history, entry, state, &content)
             ? vmctl_content_read (&content, VMCTL_PATCH_MAX_SIZE)
             : NULL;
}

/* The view's path that the link at @path leads to; NULL if it may leave the project. A ".." after a
 * name counts as leaving, since that name could be another link. */
static char *
follow (VmctlHistory *history, const char *path, const char *target)
{
  g_autofree char *project = vmctl_json_dup_bytes (history->plan, "project");
  g_autofree char *folder = g_path_get_dirname (path);
  g_autoptr (GString) place = g_string_new (*target == '/' ? VMCTL_AREA_PROJECT : folder);
  gboolean descended = *target == '/';

  if (*target == '/' && (project == NULL || !vmctl_path_within (target, project)))
    return NULL;

  g_auto (GStrv) names = g_strsplit (*target == '/' ? target + strlen (project) : target, "/", -1);

  for (GStrv name = names; *name != NULL; name++)
    if (g_str_equal (*name, ".."))
      {
        if (descended || strchr (place->str, '/') == NULL)
          return NULL;
        g_string_truncate (place, (gsize) (strrchr (place->str, '/') - place->str));
      }
    else if (**name != '\0' && !g_str_equal (*name, "."))
      {
        g_string_append_printf (place, "/%s", *name);
        descended = TRUE;
      }
  return g_string_free (g_steal_pointer (&place), FALSE);
}

/* Git takes any folder with a HEAD for a repository, whatever its name. */
static gboolean
has_head (VmctlHistory *history, const char *folder)
{
  g_autofree char *path = vmctl_path (folder, "HEAD");
  const VmctlEntry *head = vmctl_journal_find (history->journal, path);

  return head != NULL && head->stored.after.mode != 0;
}

static void
add_traits (VmctlHistory *history, const VmctlChange *change, JsonObject *line)
{
  g_autoptr (GStrvBuilder) builder = g_strv_builder_new ();
  const char *path = change->entry->path;
  const VmctlState *after = after_of (change);
  g_autofree char *folder = g_path_get_dirname (path);
  g_autofree char *above = g_path_get_dirname (folder);

  if (S_ISDIR (after->mode != 0 ? after->mode : change->before->mode))
    g_strv_builder_add (builder, "folder");
  if (S_ISREG (after->mode) && (after->mode & S_IXUSR))
    g_strv_builder_add (builder, "executable");
  if (vmctl_git_folder_length (path) > 0)
    g_strv_builder_add (builder, "in-repository");
  if (has_head (history, folder))
    g_strv_builder_add (builder, "beside-head");
  if (has_head (history, above))
    g_strv_builder_add (builder, "below-head");
  if (S_ISLNK (after->mode))
    {
      g_autoptr (GBytes) target = read_whole (history, change->entry, after);
      g_autofree char *reached =
          target != NULL ? follow (history, path, g_bytes_get_data (target, NULL)) : NULL;

      g_strv_builder_add (builder, "link");
      if (vmctl_rules_secrecy (history->rules, path, FALSE) == VMCTL_HIDDEN)
        g_strv_builder_add (builder, "link-as-secret");
      if (reached == NULL)
        g_strv_builder_add (builder, "link-outside");
      else if (vmctl_rules_secrecy (history->rules, reached, FALSE) == VMCTL_HIDDEN
               || vmctl_git_folder_length (reached) > 0)
        g_strv_builder_add (builder, "link-to-guarded");
      if (target != NULL)
        vmctl_json_set_bytes (line, "target", g_bytes_get_data (target, NULL));
    }

  g_auto (GStrv) traits = g_strv_builder_end (builder);

  vmctl_json_set_strv (line, "traits", (const char *const *) traits);
}

/* `git apply` refuses a whole patch if one of its paths lies in a repository's own folder. */
static void
add_patch (VmctlHistory *history, const VmctlChange *change, JsonObject *line)
{
  const char *path = change->entry->path;
  g_autofree char *folded = vmctl_fold_path (path);

  if (!g_str_has_prefix (path, VMCTL_AREA_PROJECT "/") || strstr (folded, "/.git/") != NULL
      || g_str_has_suffix (folded, "/.git"))
    return;

  const VmctlEntry *source = change->from != NULL ? change->from : change->entry;
  gboolean same_bytes =
      change->before->content != 0 && change->before->content == after_of (change)->content;
  g_autoptr (GBytes) old =
      same_bytes ? g_bytes_new (NULL, 0) : read_whole (history, source, change->before);
  g_autoptr (GBytes) new =
      same_bytes ? g_bytes_ref (old) : read_whole (history, change->entry, after_of (change));
  g_autoptr (GString) patch = g_string_new (NULL);

  vmctl_patch_append (
      patch,
      &(VmctlPatchSide){ source->path + strcspn (source->path, "/"), change->before->mode, old },
      &(VmctlPatchSide){ strchr (path, '/'), after_of (change)->mode, new });
  if (patch->len > 0)
    vmctl_json_set_bytes (line, "patch", patch->str);
}

static void
print_change (VmctlHistory *history, const VmctlChange *change)
{
  g_autoptr (JsonObject) line = vmctl_json_new ("path", change->entry->path);
  const VmctlState *last = after_of (change)->mode != 0 ? after_of (change) : change->before;
  const char *kind = change->before->mode == 0 ? "added"
                     : last == change->before  ? "deleted"
                                               : "modified";

  json_object_set_string_member (line, "change", change->from != NULL ? "renamed" : kind);
  if (change->from != NULL)
    vmctl_json_set_bytes (line, "from", change->from->path);
  json_object_set_string_member (line, "type",
                                 S_ISREG (last->mode)   ? "file"
                                 : S_ISDIR (last->mode) ? "folder"
                                 : S_ISLNK (last->mode) ? "link"
                                                        : "special");
  if (change->entry->first != change->entry)
    json_object_set_boolean_member (line, "also_by_host", TRUE);
  add_traits (history, change, line);
  if (vmctl_json_bool (history->request, "patches"))
    add_patch (history, change, line);
  vmctl_history_print (line);
}

gboolean
vmctl_history_diff (VmctlHistory *history, GError **error)
{
  g_autoptr (GArray) changes = vmctl_history_changes (history);
  g_autoptr (GHashTable) parents = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);

  for (guint i = 0; i < changes->len; i++)
    g_hash_table_add (parents,
                      g_path_get_dirname (g_array_index (changes, VmctlChange, i).entry->path));
  for (guint i = 0; i < changes->len; i++)
    {
      const VmctlChange *change = &g_array_index (changes, VmctlChange, i);
      /* That a folder came or went goes without saying where its files did. */
      gboolean implied = (change->before->mode == 0 || after_of (change)->mode == 0)
                         && S_ISDIR (change->before->mode | after_of (change)->mode)
                         && g_hash_table_contains (parents, change->entry->path);

      if (!change->moved_away && !implied)
        print_change (history, change);
    }
  return TRUE;
}
