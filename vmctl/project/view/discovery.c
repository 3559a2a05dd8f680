/* Finds the repositories, and the files that the host's git would run or obey for each. */
#include "base/files.h"
#include "base/program.h"
#include "project/areas.h"
#include "project/git/config.h"
#include "project/git/files.h"
#include "project/layout.h"
#include "project/view/truth.h"

#include <errno.h>
#include <fcntl.h>

#define MAX_LINKS 40
#define MAX_INCLUDE_DEPTH 10
#define REFRESH_MICROSECONDS 100000

typedef struct
{
  char *folder;     /* The repository's own. */
  char *common;     /* The one that holds its configuration, which differs for a worktree. */
  char *top;        /* Where hooks run. */
  GHashTable *seen; /* Each file that was read, and its state then. */
  /* The host has a program or a folder of hooks that is named relative to the top. */
  gboolean runs_its_files;
} Checkout;

static void
note_on_the_way (VmctlGuard *guard, const char *path, VmctlHold hold)
{
  char *folded = vmctl_fold_path (path);
  int earlier = GPOINTER_TO_INT (g_hash_table_lookup (guard->on_the_way, folded));

  g_hash_table_insert (guard->on_the_way, folded,
                       GINT_TO_POINTER (earlier == VMCTL_HOLD_GIT ? VMCTL_HOLD_GIT : hold));
}

char *
vmctl_guard_resolve (VmctlGuard *guard, const char *base, const char *given, VmctlHold hold)
{
  g_autofree char *place = vmctl_share_to_host (guard->share, base);
  g_autofree char *rest = g_str_has_prefix (given, "~/")
                              ? vmctl_path (guard->share->home, given + 1)
                          : g_path_is_absolute (given) ? g_strdup (given)
                                                       : vmctl_path (place, given);
  g_autoptr (GString) walked = g_string_new (NULL);
  const char *next = rest;

  for (int links = 0; *(next += strspn (next, "/")) != '\0';)
    {
      g_autofree char *name = g_strndup (next, strcspn (next, "/"));
      gsize parent_length = walked->len;
      char target[PATH_MAX] = "";

      next += strlen (name);
      if (g_str_equal (name, "..") && walked->len > 0)
        g_string_truncate (walked, (gsize) (strrchr (walked->str, '/') - walked->str));
      if (g_str_equal (name, "..") || g_str_equal (name, "."))
        continue;
      g_string_append_printf (walked, "/%s", name);

      g_autofree char *path = vmctl_share_to_view (guard->share, walked->str);

      if (path != NULL)
        note_on_the_way (guard, path, hold);
      if (path == NULL || readlinkat (guard->root, path, target, sizeof target - 1) <= 0)
        continue;
      if (++links > MAX_LINKS)
        return NULL;

      G_GNUC_UNUSED g_autofree char *old_rest = rest;

      g_string_truncate (walked, target[0] == '/' ? 0 : parent_length);
      next = rest = g_strconcat (target, "/", next, NULL);
    }
  return vmctl_share_to_view (guard->share, walked->str);
}

static char *
resolve (VmctlGuard *guard, const char *base, const char *given)
{
  return vmctl_guard_resolve (guard, base, given, VMCTL_HOLD_GIT);
}

static void
protect (VmctlGuard *guard, const char *path)
{
  g_hash_table_add (guard->obeyed, vmctl_fold_path (path));
}

/* Call for a program or a folder of hooks, which a configuration names as @given. */
static void
note_program (VmctlGuard *guard, Checkout *checkout, const char *given)
{
  g_autofree char *path =
      *given != '/' && *given != '~' ? resolve (guard, checkout->top, given) : NULL;
  VmctlState now;

  checkout->runs_its_files |=
      path != NULL && (!vmctl_state_read (guard->root, path, &now) || now.mode != 0);
}

static void
watch (VmctlGuard *guard, Checkout *checkout, const char *path)
{
  VmctlState *state = g_new (VmctlState, 1);

  vmctl_state_read (guard->root, path, state);
  g_hash_table_insert (checkout->seen, g_strdup (path), state);
}

/* Whether @path is held by the rules for a repository's own folder, and so only while that is one.
 */
static gboolean
is_usual (const Checkout *checkout, const char *path)
{
  return vmctl_path_within (path, checkout->common)
         && g_strv_contains (VMCTL_ARGV ("/config", "/config.worktree", "/hooks"),
                             path + strlen (checkout->common));
}

static void
protect_target (VmctlGuard *guard, const char *base, const char *given)
{
  g_autofree char *path = resolve (guard, base, given);

  if (path != NULL)
    protect (guard, path);
}

/* Any word of a command may name a program or a script in the project. */
static void
protect_command (VmctlGuard *guard, const char *top, const char *command)
{
  g_auto (GStrv) words = g_strsplit_set (command, " \t\n\"';|&()<>=!", -1);

  for (GStrv word = words; *word != NULL; word++)
    {
      g_autofree char *path = **word != '\0' ? resolve (guard, top, *word) : NULL;
      VmctlState now;

      if (path != NULL && vmctl_state_read (guard->root, path, &now)
          && (S_ISREG (now.mode) || (now.mode == 0 && strchr (*word, '/') != NULL)))
        protect (guard, path);
    }
}

/* Whether git runs the value of the key @name in its daily work, without being asked to. */
static gboolean
is_command (const char *name)
{
  for (const char *const *pattern =
           VMCTL_ARGV ("core.fsmonitor", "core.sshcommand", "core.pager", "core.editor",
                       "core.askpass", "filter.*.clean", "filter.*.smudge", "filter.*.process",
                       "diff.external", "diff.*.command", "diff.*.textconv", "merge.*.driver",
                       "credential*.helper", "gpg*.program", "hook.*.command");
       *pattern != NULL; pattern++)
    if (g_pattern_match_simple (*pattern, name))
      return TRUE;
  return FALSE;
}

static void
protect_hooks (VmctlGuard *guard, Checkout *checkout, const char *base, const char *given)
{
  g_autofree char *hooks = resolve (guard, base, given);
  VmctlState state;

  if (hooks == NULL)
    return;
  watch (guard, checkout, hooks);
  /* A checkout can be its own folder of hooks, and must stay writable. */
  if (!vmctl_path_within (checkout->top, hooks) && !is_usual (checkout, hooks))
    protect (guard, hooks);
  for (GStrv name = guard->share->rules.git_hooks; *name != NULL; name++)
    {
      g_autofree char *hook = vmctl_path (hooks, *name);

      if (vmctl_path_within (checkout->top, hooks)
          || (vmctl_state_read (guard->root, hook, &state) && S_ISLNK (state.mode)))
        protect_target (guard, hooks, *name);
    }
}

static void
read_config (VmctlGuard *guard, Checkout *checkout, const char *base, const char *given, int depth)
{
  g_autofree char *path = resolve (guard, base, given);

  if (path == NULL || depth > MAX_INCLUDE_DEPTH || g_hash_table_contains (checkout->seen, path))
    return;
  watch (guard, checkout, path);

  g_autofree char *file = vmctl_path (VMCTL_JAIL_WORK, path);
  g_autofree char *folder = g_path_get_dirname (path);
  g_autoptr (GPtrArray) settings = vmctl_git_read_config (file);

  if (g_file_test (file, G_FILE_TEST_IS_DIR))
    return;
  if (!is_usual (checkout, path))
    protect (guard, path);
  /* One among the project's files is not taken for a mixed file, since git may be tracking it. */
  if (depth == 0 ? !vmctl_repositories_is_config (guard, path)
                 : vmctl_path_within (path, checkout->common))
    g_hash_table_add (guard->configs, vmctl_fold_path (path));
  for (guint i = 0; settings != NULL && i < settings->len; i++)
    {
      const VmctlGitSetting *setting = settings->pdata[i];

      if (setting->value == NULL || *setting->value == '\0')
        continue;
      if (g_str_equal (setting->name, "core.hookspath")
          || g_str_equal (setting->name, "core.fsmonitor"))
        note_program (guard, checkout, setting->value);
      if (is_command (setting->name))
        protect_command (guard, checkout->top, setting->value);
      if (g_str_equal (setting->name, "core.hookspath"))
        protect_hooks (guard, checkout, checkout->top, setting->value);
      else if (g_str_equal (setting->name, "core.excludesfile")
               || g_str_equal (setting->name, "core.attributesfile")
               || (g_str_equal (setting->name, "core.fsmonitor")
                   && strchr (setting->value, '/') != NULL))
        protect_target (guard, checkout->top, setting->value);
      else if (g_str_equal (setting->name, "include.path")
               || (g_str_has_prefix (setting->name, "includeif.")
                   && g_str_has_suffix (setting->name, ".path")))
        read_config (guard, checkout, folder, setting->value, depth + 1);
    }
}

static void
read_checkout (VmctlGuard *guard, Checkout *checkout)
{
  g_hash_table_remove_all (checkout->seen);
  read_config (guard, checkout, checkout->common, "config", 0);
  read_config (guard, checkout, checkout->folder, "config.worktree", 0);
  protect_hooks (guard, checkout, checkout->common, "hooks");
  for (GStrv file = guard->share->git_files; *file != NULL; file++)
    protect_target (guard, checkout->top, *file);
  if (guard->share->hooks_path == NULL)
    return;
  note_program (guard, checkout, guard->share->hooks_path);
  protect_hooks (guard, checkout, checkout->top, guard->share->hooks_path);
}

/* Follows a file that holds one path, after @prefix. */
static char *
follow_pointer (VmctlGuard *guard, const char *folder, const char *name, const char *prefix)
{
  g_autofree char *file = vmctl_path (VMCTL_JAIL_WORK, folder, name);
  g_autoptr (GString) text =
      g_file_test (file, G_FILE_TEST_IS_REGULAR) ? vmctl_read_file (file, PATH_MAX, NULL) : NULL;

  return text != NULL && g_str_has_prefix (text->str, prefix)
             ? resolve (guard, folder, g_strchomp (text->str + strlen (prefix)))
             : NULL;
}

/* Submodules are found before the guest comes to them, since their hooks may lie in the project
 * around them. */
static void
discover_submodules (VmctlGuard *guard, const char *top)
{
  g_autofree char *file = vmctl_path (VMCTL_JAIL_WORK, top, ".gitmodules");
  g_autoptr (GPtrArray) settings = vmctl_git_read_config (file);

  for (guint i = 0; settings != NULL && i < settings->len; i++)
    {
      const VmctlGitSetting *setting = settings->pdata[i];

      if (setting->value == NULL || !g_str_has_suffix (setting->name, ".path"))
        continue;

      g_autofree char *below = g_canonicalize_filename (setting->value, "/");
      g_autofree char *path = g_strconcat (top, below, NULL);

      if (below[1] != '\0' && below[1] != '/')
        vmctl_repositories_discover (guard, path);
    }
}

/* A new worktree's folder gets its "commondir" last. */
static char *
find_common (VmctlGuard *guard, const char *folder)
{
  char *common = follow_pointer (guard, folder, "commondir", "");
  g_autofree char *above = g_path_get_dirname (folder);

  if (common != NULL)
    return common;
  return g_str_has_suffix (above, "/worktrees") && vmctl_path_go_up (above)
                 && vmctl_repositories_has (guard, above)
             ? g_steal_pointer (&above)
             : g_strdup (folder);
}

static const Checkout *
add_checkout (VmctlGuard *guard, const char *folder, const char *top)
{
  g_autofree char *key = g_strconcat (folder, "//", top, NULL);
  Checkout *checkout = g_hash_table_lookup (guard->checkouts, key);

  if (checkout != NULL)
    {
      g_hash_table_add (guard->repositories, vmctl_fold_path (folder));
      return checkout;
    }
  checkout = g_new (Checkout, 1);
  *checkout = (Checkout){ g_strdup (folder), find_common (guard, folder), g_strdup (top),
                          g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free) };
  g_hash_table_insert (guard->checkouts, g_steal_pointer (&key), checkout);
  g_hash_table_add (guard->repositories, vmctl_fold_path (checkout->folder));
  g_hash_table_add (guard->repositories, vmctl_fold_path (checkout->common));
  vmctl_truth_add_checkout (guard, folder, top);
  read_checkout (guard, checkout);
  discover_submodules (guard, top);
  return checkout;
}

gboolean
vmctl_repositories_adopt (VmctlGuard *guard, const char *folder, const char *top)
{
  g_autofree char *folded = vmctl_fold_path (folder);
  gboolean was_known = g_hash_table_contains (guard->repositories, folded);
  gboolean is_harmless = !add_checkout (guard, folder, top)->runs_its_files;

  if (!is_harmless && !was_known)
    g_hash_table_remove (guard->repositories, folded);
  return is_harmless;
}

GPtrArray *
vmctl_repositories_list_tops (VmctlGuard *guard, const char *folder)
{
  GPtrArray *tops = g_ptr_array_new ();

  VMCTL_FOREACH_PAIR (key, data, guard->checkouts)
    {
      const Checkout *checkout = data;

      if (g_str_equal (checkout->folder, folder) && !g_str_equal (checkout->top, folder))
        g_ptr_array_add (tops, checkout->top);
    }
  return tops;
}

static gboolean
free_if_in (gpointer key, gpointer data, gpointer folder)
{
  Checkout *checkout = data;

  if (!g_str_equal (checkout->folder, folder))
    return FALSE;
  g_free (checkout->folder);
  g_free (checkout->common);
  g_free (checkout->top);
  g_hash_table_unref (checkout->seen);
  g_free (checkout);
  return TRUE;
}

void
vmctl_repositories_forget (VmctlGuard *guard, const char *folder)
{
  g_autofree char *folded = vmctl_fold_path (folder);

  if (!g_hash_table_contains (guard->repositories, folded))
    return;
  g_hash_table_foreach_remove (guard->checkouts, free_if_in, (gpointer) folder);
  /* Another repository may differ from this one only in the case of its letters. */
  VMCTL_FOREACH_PAIR (key, data, guard->checkouts)
    {
      g_autofree char *own = vmctl_fold_path (((Checkout *) data)->folder);
      g_autofree char *common = vmctl_fold_path (((Checkout *) data)->common);

      if (g_str_equal (own, folded) || g_str_equal (common, folded))
        return;
    }
  g_hash_table_remove (guard->repositories, folded);
}

/* The type of the host's @name in @folder; 0 if it is missing. */
static mode_t
hosts_file (VmctlGuard *guard, const char *folder, const char *name)
{
  g_autofree char *path = vmctl_path (folder, name);
  VmctlState now;

  vmctl_state_read (guard->root, path, &now);
  return now.mode;
}

gboolean
vmctl_repositories_may_begin (int dir, const char *name)
{
  for (const char *const *sign = VMCTL_ARGV ("/.git", "/objects"); *sign != NULL; sign++)
    {
      g_autofree char *path = g_strconcat (name, *sign, NULL);
      struct stat status;

      if (fstatat (dir, path, &status, AT_SYMLINK_NOFOLLOW) == 0 || errno != ENOENT)
        return TRUE;
    }
  return FALSE;
}

/* Whether @path is a bare repository, or a submodule's, even if an earlier guest removed its HEAD.
 */
static gboolean
is_git_folder (VmctlGuard *guard, const char *path)
{
  if (hosts_file (guard, path, "objects") == 0)
    return FALSE;
  if (hosts_file (guard, path, "HEAD") != 0 || hosts_file (guard, path, "worktrees") != 0)
    return hosts_file (guard, path, "refs") != 0;
  return hosts_file (guard, path, "config") != 0 && vmctl_git_is_named_so (path);
}

void
vmctl_repositories_discover (VmctlGuard *guard, const char *path)
{
  g_autofree char *folded = vmctl_fold_path (path);
  mode_t dot_git = hosts_file (guard, path, ".git");

  if (dot_git != 0)
    {
      g_autofree char *place = resolve (guard, path, ".git");
      g_autofree char *pointed_at = follow_pointer (guard, path, ".git", "gitdir: ");
      VmctlState state = { 0 };

      if (place != NULL && vmctl_state_read (guard->root, place, &state) && S_ISDIR (state.mode))
        add_checkout (guard, place, path);
      else if (place != NULL && S_ISLNK (dot_git))
        protect (guard, place);
      if (pointed_at != NULL)
        add_checkout (guard, pointed_at, path);
    }
  if (!g_hash_table_contains (guard->repositories, folded) && is_git_folder (guard, path))
    add_checkout (guard, path, path);
}

static gboolean
has_changed (gpointer path, gpointer then, gpointer data)
{
  const VmctlGuard *guard = data;
  VmctlState now;

  vmctl_state_read (guard->root, path, &now);
  return !vmctl_state_untouched (then, &now)
         || !vmctl_time_equal (((const VmctlState *) then)->mtime, now.mtime);
}

void
vmctl_repositories_refresh (VmctlGuard *guard)
{
  if (g_get_monotonic_time () < guard->next_refresh)
    return;
  /* The guest looks the top up only once, and the host may run `git init` there later. */
  vmctl_repositories_discover (guard, VMCTL_AREA_PROJECT);
  VMCTL_FOREACH_PAIR (key, checkout, guard->checkouts)
    if (g_hash_table_find (((Checkout *) checkout)->seen, has_changed, guard) != NULL)
      read_checkout (guard, checkout);
  guard->next_refresh = g_get_monotonic_time () + REFRESH_MICROSECONDS;
}
