/* Turns a journal into changes: finds the renames, the traits that flags go by, and the patches. */
#include "base/files.h"
#include "base/json.h"
#include "base/program.h"
#include "evidence/patch.h"
#include "project/git/soundness.h"
#include "project/journal/history.h"
#include "project/journal/tokens.h"
#include "project/layout.h"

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

/* Files with the same key are equal. Empty ones have none, since any two are. */
static char *
content_key (VmctlHistory *history, const VmctlEntry *entry, const VmctlState *state)
{
  VmctlDigest digest;
  g_autofree char *text = state->size > 0 && vmctl_history_digest (history, entry, state, &digest)
                              ? g_base64_encode (digest.bytes, sizeof digest)
                              : NULL;

  return text != NULL ? g_strdup_printf ("%o %s", state->mode & S_IFMT, text) : NULL;
}

static char *
origin_key (VmctlHistory *history, const VmctlEntry *entry, const VmctlState *state)
{
  return state->origin != 0 ? g_strdup_printf ("%" G_GINT64_FORMAT, state->origin) : NULL;
}

static gboolean
is_unpaired (VmctlHistory *history, const VmctlChange *change)
{
  VmctlGitKind kind;

  vmctl_moves_find (history, change->entry->path, &kind);
  return change->from == NULL && !change->moved_away && kind == VMCTL_GIT_FOREIGN;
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
          is_unpaired (history, change) && is_file (change->before) && after_of (change)->mode == 0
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
          is_unpaired (history, change) && change->before->mode == 0 && is_file (after_of (change))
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

/* The journal also has entries of files that only the host changed. */
static gboolean
has_guests_change (VmctlHistory *history, const VmctlEntry *entry)
{
  for (; entry != NULL; entry = entry->previous)
    if (!vmctl_history_same (history, entry, &entry->stored.before, &entry->stored.after))
      return TRUE;
  return FALSE;
}

GArray *
vmctl_history_changes (VmctlHistory *history)
{
  GArray *changes = g_array_new (FALSE, FALSE, sizeof (VmctlChange));

  for (guint i = 0; i < history->entries->len; i++)
    {
      const VmctlEntry *entry = history->entries->pdata[i];
      VmctlChange change = { entry, &entry->first->stored.before };

      if (entry->previous != NULL && !has_guests_change (history, entry))
        continue;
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

/* The host's next commit would take these for a merge or a pick that the user had begun. */
static gboolean
steers_next_commit (const char *inside)
{
  return g_strv_contains (VMCTL_ARGV ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD"),
                          inside + vmctl_git_checkout_length (inside));
}

/* `git gc` removes objects too, but then it has made a pack. */
static gboolean
has_new_pack (VmctlHistory *history, const VmctlRepository *repository)
{
  if (history->repacked == NULL)
    {
      history->repacked = g_hash_table_new (NULL, NULL);
      for (guint i = 0; i < history->entries->len; i++)
        {
          const VmctlEntry *entry = history->entries->pdata[i];
          VmctlGitKind kind;

          if (g_str_has_suffix (entry->path, ".pack") && entry->stored.after.mode != 0)
            g_hash_table_add (history->repacked, vmctl_moves_find (history, entry->path, &kind));
        }
    }
  return g_hash_table_contains (history->repacked, repository);
}

/* Whether it is git's ordinary work, which the moves stand for. */
static gboolean
is_gits_routine (VmctlHistory *history, const VmctlChange *change)
{
  VmctlGitKind kind;
  const VmctlRepository *repository = vmctl_moves_find (history, change->entry->path, &kind);

  if (!vmctl_repository_is_gits_alone (repository)
      || S_ISDIR (change->before->mode | after_of (change)->mode))
    return vmctl_repository_is_gits_alone (repository);

  const char *inside = change->entry->path + strlen (repository->folder) + 1;

  if (kind < VMCTL_GIT_UNITS)
    return !((repository->unknown | repository->wrecked) & 1U << kind) && !repository->outdated;
  if (kind == VMCTL_GIT_OBJECT)
    return after_of (change)->mode == 0
               ? has_new_pack (history, repository)
               : vmctl_git_left_sound_object (history, change->entry, inside);
  return kind != VMCTL_GIT_FOREIGN && (repository->made || !g_str_equal (inside, "shallow"))
         && (after_of (change)->mode == 0 || !steers_next_commit (inside));
}

/* By name too, since the journal knows only the repositories that the guest changed. */
static gboolean
may_be_in_repository (VmctlHistory *history, const char *path)
{
  VmctlGitKind kind;

  return vmctl_moves_find (history, path, &kind) != NULL || vmctl_git_is_named_so (path);
}

static void
add_traits (VmctlHistory *history, const VmctlChange *change, JsonObject *line)
{
  g_autoptr (GStrvBuilder) builder = g_strv_builder_new ();
  const char *path = change->entry->path;
  const VmctlState *after = after_of (change);
  g_autofree char *folder = g_path_get_dirname (path);
  g_autofree char *above = g_path_get_dirname (folder);
  VmctlGitKind kind;

  if (S_ISDIR (after->mode != 0 ? after->mode : change->before->mode))
    g_strv_builder_add (builder, "folder");
  if (S_ISREG (after->mode) && (after->mode & S_IXUSR))
    g_strv_builder_add (builder, "executable");
  if (vmctl_moves_find (history, path, &kind) != NULL)
    g_strv_builder_add (builder, "in-repository");
  if (is_gits_routine (history, change))
    g_strv_builder_add (builder, "gits-routine");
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
      if (vmctl_rules_secrecy (history->rules, path, FALSE) & VMCTL_HIDDEN_BY_NAME)
        g_strv_builder_add (builder, "link-as-secret");
      if (reached == NULL)
        g_strv_builder_add (builder, "link-outside");
      else if ((vmctl_rules_secrecy (history->rules, reached, FALSE) & VMCTL_HIDDEN_BY_NAME)
               || may_be_in_repository (history, reached))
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

/* A turn at a repository gives a file a new entry even if the host has left it alone. */
static gboolean
has_hosts_change (VmctlHistory *history, const VmctlEntry *entry)
{
  for (; entry->previous != NULL; entry = entry->previous)
    if (entry->stored.turn == 0
        || !vmctl_state_untouched (&entry->previous->stored.after, &entry->stored.before))
      return TRUE;
  return FALSE;
}

static void
print_change (VmctlHistory *history, const VmctlChange *change, gboolean has_new_token)
{
  g_autoptr (JsonObject) line = vmctl_json_new ("is", "change");
  const VmctlState *last = after_of (change)->mode != 0 ? after_of (change) : change->before;
  const char *kind = change->before->mode == 0 ? "added"
                     : last == change->before  ? "deleted"
                                               : "modified";

  vmctl_json_set_bytes (line, "path", change->entry->path);
  json_object_set_string_member (line, "change", change->from != NULL ? "renamed" : kind);
  if (change->from != NULL)
    vmctl_json_set_bytes (line, "from", change->from->path);
  if (change->from != NULL
      && !vmctl_history_same (history, change->entry, change->before, after_of (change)))
    json_object_set_boolean_member (line, "modified", TRUE);
  json_object_set_string_member (line, "type",
                                 S_ISREG (last->mode)   ? "file"
                                 : S_ISDIR (last->mode) ? "folder"
                                 : S_ISLNK (last->mode) ? "link"
                                                        : "special");
  if (has_hosts_change (history, change->entry))
    json_object_set_boolean_member (line, "also_by_host", TRUE);
  add_traits (history, change, line);
  if (has_new_token)
    vmctl_json_append_string (line, "traits", "new-token");
  if (vmctl_json_bool (history->request, "patches"))
    add_patch (history, change, line);
  vmctl_history_print (line);
}

static void
print_moves (const VmctlRepository *repository)
{
  g_autoptr (JsonObject) line = vmctl_json_new ("is", "index");
  gboolean shows_stash = FALSE;
  gint64 entries = 0;

  for (guint i = 0; i < repository->moves->len; i++)
    {
      const VmctlGitMove *move = &g_array_index (repository->moves, VmctlGitMove, i);

      if (vmctl_git_indexed_path (move->name) != NULL)
        entries++;
      /* The stash's entries sort after its ref, which stands for them if it has moved. */
      else if (move->old != move->new && (move->old != NULL || !repository->outdated)
               && !(shows_stash && g_str_has_prefix (move->name, VMCTL_GIT_STASH_PREFIX)))
        vmctl_move_print (repository, move);
      shows_stash |= g_str_equal (move->name, VMCTL_GIT_STASH_REF) && move->old != move->new;
    }
  json_object_set_int_member (line, "entries", entries);
  vmctl_history_print (line);
}

gboolean
vmctl_history_diff (VmctlHistory *history, GError **error)
{
  vmctl_moves_load (history, VMCTL_MOVES_SECONDS);
  for (guint i = 0; i < history->repositories->len; i++)
    print_moves (history->repositories->pdata[i]);

  g_autoptr (GArray) changes = vmctl_history_changes (history);
  g_autoptr (GHashTable) with_tokens = vmctl_tokens_find_new (history, changes);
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
        print_change (history, change, g_hash_table_contains (with_tokens, change));
    }
  return TRUE;
}
