/* Says what passes to the host as git makes, moves and removes repositories, worktrees and
 * submodules. Two things always hold: a folder that the host's git takes for a repository is
 * policed, and it has nothing of the guest's that git would run or obey. */
#include "base/files.h"
#include "base/program.h"
#include "project/areas.h"
#include "project/git/config.h"
#include "project/view/view.h"

#define DOT_GIT "/.git"
#define POINTER_PREFIX "gitdir: "
#define MAX_TEXT_SIZE 65536

static mode_t
hosts_mode (VmctlView *view, const char *path)
{
  VmctlState now;

  /* What can't be looked at counts as there. */
  return vmctl_state_read (view->root, path, &now) ? now.mode : S_IFSOCK;
}

/* The text of the small regular file at @place, or NULL. */
static char *
read_text (VmctlView *view, const char *place)
{
  VmctlState now;
  g_autoptr (GBytes) bytes = vmctl_state_read (view->root, place, &now) && S_ISREG (now.mode)
                                 ? vmctl_state_bytes (view->root, place, &now, MAX_TEXT_SIZE)
                                 : NULL;
  gsize size = 0;
  const char *data = bytes != NULL ? g_bytes_get_data (bytes, &size) : NULL;

  return bytes != NULL && (size == 0 || memchr (data, '\0', size) == NULL)
             ? g_strndup (size > 0 ? data : "", size)
             : NULL;
}

/* What follows @prefix in the file at @place, if that is one line; or NULL. */
static char *
read_line (VmctlView *view, const char *place, const char *prefix)
{
  g_autofree char *text = read_text (view, place);
  gsize length = text != NULL ? strcspn (text, "\r\n") : 0;

  return length > strlen (prefix) && g_str_has_prefix (text, prefix)
                 && (text[length] == '\0' || g_str_equal (text + length, "\n"))
                 && !g_ascii_isspace (text[length - 1])
             ? g_strndup (text + strlen (prefix), length - strlen (prefix))
             : NULL;
}

/* Where the ".git" file at @place leads, if it lies in @top; or NULL. */
static char *
follow_pointer (VmctlView *view, const char *top, const char *place)
{
  g_autofree char *given = read_line (view, place, POINTER_PREFIX);

  return given != NULL && *given != '~'
             ? vmctl_guard_resolve (view->guard, top, given, VMCTL_HOLD_GIT)
             : NULL;
}

/* Whether the folder above @folder is, or lies in, the folder @name of a repository's. */
static gboolean
lies_among (VmctlView *view, const char *folder, const char *name)
{
  g_autofree char *above = vmctl_fold_path (folder);
  const char *inside =
      vmctl_path_go_up (above) ? vmctl_repositories_inside (view->guard, above) : NULL;

  return inside != NULL
         && (g_str_equal (name, "/modules") ? vmctl_path_within (inside, name)
                                            : g_str_equal (inside, name));
}

/* Whether the host has nothing at @path, or only what the guest has put there. */
static gboolean
is_guests_file (VmctlView *view, const char *path)
{
  VmctlState now;
  const VmctlEntry *entry = vmctl_state_read (view->root, path, &now)
                                ? vmctl_recorder_left (view->recorder, path, &now)
                                : NULL;

  return hosts_mode (view, path) == 0 || (entry != NULL && entry->stored.before.mode == 0);
}

/* Whether the host's file is one that git could have written for a new repository. In one
 * that @is_leaving, it makes no difference where the checkout is. */
static gboolean
is_harmless_config (VmctlView *view, const char *path, gboolean is_leaving)
{
  g_autofree char *text = read_text (view, path);
  g_autoptr (GBytes) bytes = text != NULL ? g_bytes_new (text, strlen (text)) : NULL;
  g_autoptr (GBytes) passed = NULL;
  VmctlGitOwner owner = { NULL, TRUE, vmctl_git_is_any_checkout };
  VmctlMixedChange change = { view->share, path, .after = bytes,
                              .owner = is_leaving ? &owner : NULL };

  return bytes != NULL && vmctl_mixed_git_config.merge (&change, &passed) && passed != NULL
         && g_bytes_equal (passed, bytes);
}

/* What `git init` writes from its template. The file is @inside a repository, and lies at @place.
 */
static gboolean
is_inert (VmctlView *view, const char *inside, const char *place, mode_t mode)
{
  if (!g_str_equal (inside, "info/exclude"))
    return (S_ISREG (mode) || S_ISDIR (mode)) && vmctl_rules_git_inert (view->guard->rules, inside);

  g_autofree char *text = read_text (view, place);

  return text != NULL && g_regex_match_simple ("\\A(#[^\\n]*\\n|\\n)*+\\z", text, G_REGEX_RAW, 0);
}

/* Whether all that the host has below @path would have passed, had @folder been a repository. */
static gboolean
is_all_harmless (VmctlView *view, const char *folder, const char *path)
{
  g_autoptr (GPtrArray) names = vmctl_list_beneath (view->root, path);
  VmctlRules *rules = view->guard->rules;

  for (guint i = 0; names != NULL && i < names->len; i++)
    {
      g_autofree char *inner = vmctl_path (path, names->pdata[i]);
      const char *inside = inner + strlen (folder) + 1;
      g_autofree char *folded = vmctl_fold_path (inside);
      mode_t mode = hosts_mode (view, inner);
      gboolean is_ordinary = (S_ISREG (mode) || S_ISDIR (mode))
                             && vmctl_rules_git_writable (rules, folded)
                             && !vmctl_rules_git_obeyed (rules, folded);

      if (S_ISDIR (mode) && g_str_has_prefix (inside, "modules/")
          && vmctl_repositories_has (view->guard, inner))
        continue;
      if (!(is_ordinary || is_inert (view, inside, inner, mode)
            || (g_str_equal (inside, "config") && is_harmless_config (view, inner, FALSE)))
          || (S_ISDIR (mode) && !is_all_harmless (view, folder, inner)))
        return FALSE;
    }
  return names != NULL;
}

/* Where the host's core.worktree in the repository @folder leads. "" if it leads nowhere in the
 * view, and NULL if it is not set. */
static char *
find_worktree (VmctlView *view, const char *folder)
{
  g_autofree char *file = vmctl_path (VMCTL_JAIL_WORK, folder, "config");
  g_autoptr (GPtrArray) settings = vmctl_git_read_config (file);
  const char *given = NULL;

  for (guint i = 0; settings != NULL && i < settings->len; i++)
    if (g_str_equal (((VmctlGitSetting *) settings->pdata[i])->name, "core.worktree"))
      given = ((VmctlGitSetting *) settings->pdata[i])->value;

  char *top =
      given != NULL ? vmctl_guard_resolve (view->guard, folder, given, VMCTL_HOLD_GIT) : NULL;

  return top != NULL || given == NULL ? top : g_strdup ("");
}

/* With two checkouts of one submodule, the host's git would look at one and speak of the other. */
static gboolean
has_other_checkout (VmctlView *view, const char *folder, const char *top)
{
  g_autoptr (GPtrArray) tops = vmctl_repositories_list_tops (view->guard, folder);

  VMCTL_FOREACH (const char, other, tops)
    {
      g_autofree char *dot_git = g_strconcat (other, DOT_GIT, NULL);

      if (!g_str_equal (other, top) && hosts_mode (view, dot_git) != 0)
        return TRUE;
    }
  return FALSE;
}

gboolean
vmctl_view_is_checkout (VmctlView *view, const char *folder, const char *given)
{
  if (!lies_among (view, folder, "/modules"))
    return FALSE;
  if (given == NULL || !g_str_has_prefix (given, "../"))
    return given == NULL;

  g_autofree char *top = vmctl_guard_resolve (view->guard, folder, given, VMCTL_HOLD_GIT);
  g_autofree char *dot_git = top != NULL ? g_strconcat (top, DOT_GIT, NULL) : NULL;
  g_autofree char *place = top != NULL ? vmctl_shadows_locate (view->shadows, dot_git) : NULL;
  g_autofree char *back = top != NULL ? follow_pointer (view, top, place) : NULL;

  return back != NULL && g_str_equal (back, folder)
         && g_str_has_prefix (top, VMCTL_AREA_PROJECT "/")
         && !has_other_checkout (view, folder, top)
         && vmctl_repositories_adopt (view->guard, folder, top);
}

/* A ".git" file may lead to a submodule's repository, or to a worktree's that the guest made. */
static gboolean
is_harmless_pointer (VmctlView *view, const char *top, const char *place)
{
  VmctlGuard *guard = view->guard;
  g_autofree char *folder = follow_pointer (view, top, place);

  if (folder == NULL || !g_str_has_prefix (top, VMCTL_AREA_PROJECT "/"))
    return FALSE;
  vmctl_repositories_discover (guard, folder);

  g_autofree char *worktree = find_worktree (view, folder);

  return vmctl_repositories_has (guard, folder) && hosts_mode (view, folder) != 0
         && (lies_among (view, folder, "/modules")
                 ? (worktree == NULL || g_str_equal (worktree, top))
                       && !has_other_checkout (view, folder, top)
                 : lies_among (view, folder, "/worktrees")
                       && vmctl_repositories_is_guests (guard, folder))
         && vmctl_repositories_adopt (guard, folder, top);
}

/* The path of the ".git" file that the "gitdir" at @place names. "" if that lies outside of the
 * project, and NULL if it names none. */
static char *
find_dot_git (VmctlView *view, const char *place)
{
  g_autofree char *line = read_line (view, place, "");

  if (line == NULL || *line != '/' || !g_str_has_suffix (line, DOT_GIT))
    return NULL;

  g_autofree char *path = vmctl_share_to_view (view->share, line);

  if (path == NULL || !vmctl_path_within (path, VMCTL_AREA_PROJECT))
    return g_strdup ("");
  if (!vmctl_path_is_plain (path))
    return NULL;
  /* A private folder is on the guest's disk. */
  for (GStrv point = view->share->mount_points; *point != NULL; point++)
    if (vmctl_path_within (path + strlen (VMCTL_AREA_PROJECT "/"), *point))
      return g_strdup ("");
  return g_steal_pointer (&path);
}

/* The host's `git worktree remove` deletes the checkout, so that must have no file of the user's.
 */
static gboolean
adopt_worktree (VmctlView *view, const char *folder, const char *place)
{
  g_autofree char *top = find_dot_git (view, place);

  if (top == NULL || !vmctl_path_go_up (top))
    return FALSE;

  g_autofree char *reached = vmctl_guard_resolve (view->guard, top, ".", VMCTL_HOLD_GIT);
  g_autoptr (GPtrArray) names = vmctl_list_beneath (view->root, top);

  return g_strcmp0 (reached, top) == 0
         && (vmctl_repositories_is_guests (view->guard, top) || (names != NULL && names->len == 0))
         && vmctl_repositories_adopt (view->guard, folder, top);
}

static gboolean
is_new_worktrees_folder (VmctlView *view, const char *folder)
{
  if (!lies_among (view, folder, "/worktrees")
      || !vmctl_repositories_is_guests (view->guard, folder))
    return FALSE;

  g_autofree char *common = g_path_get_dirname (folder);
  g_autofree char *head = vmctl_path_go_up (common) ? vmctl_path (common, "HEAD") : NULL;

  /* A folder with no HEAD has not been looked through. */
  return head != NULL && hosts_mode (view, head) != 0;
}

/* The innermost repository's own folder above @path, or NULL. */
static char *
find_repository (VmctlView *view, const char *path)
{
  g_autofree char *folder = g_strdup (path);

  while (vmctl_path_go_up (folder))
    if (vmctl_repositories_has (view->guard, folder))
      return g_steal_pointer (&folder);
  return NULL;
}

static gboolean
has_guest_removed (VmctlView *view, const char *folder)
{
  g_autofree char *place = vmctl_shadows_locate (view->shadows, folder);

  return hosts_mode (view, place) == 0;
}

/* What git made for a repository or a checkout goes with it. The user's hooks and settings stay,
 * and so does all of the project's own repository. */
static gboolean
is_harmless_removal (VmctlView *view, const char *path, mode_t mode)
{
  gboolean is_pointer = S_ISREG (mode) && g_str_has_suffix (path, DOT_GIT);
  g_autofree char *folder = is_pointer ? g_path_get_dirname (path) : find_repository (view, path);

  if (folder == NULL || !g_str_has_prefix (folder, VMCTL_AREA_PROJECT "/")
      || g_str_equal (folder, VMCTL_AREA_PROJECT DOT_GIT) || !has_guest_removed (view, folder))
    return FALSE;

  const char *inside = path + strlen (folder) + 1;

  /* To the guest, a worktree of the user's that is not shared looks like one to prune. */
  if (lies_among (view, folder, "/worktrees") && !is_pointer)
    {
      g_autoptr (GPtrArray) tops = vmctl_repositories_list_tops (view->guard, folder);

      return tops->len > 0 && (g_str_equal (inside, "gitdir") || g_str_equal (inside, "commondir"));
    }
  return is_pointer || S_ISDIR (mode) || is_inert (view, inside, path, mode)
         || (g_str_equal (inside, "config") && is_harmless_config (view, path, TRUE));
}

gboolean
vmctl_view_lets_git_pass (VmctlView *view, const char *path, const char *place, mode_t mode)
{
  VmctlGuard *guard = view->guard;
  g_autofree char *folder = g_path_get_dirname (path);
  g_autofree char *repository = find_repository (view, path);
  g_autofree char *outer = find_repository (view, folder);
  const char *inside = repository != NULL ? path + strlen (repository) + 1 : "";
  const char *name = path + strlen (folder) + 1;

  /* Git removes this folder with its last worktree. The host's goes only if it is empty. */
  if (mode == 0 && g_str_equal (inside, "worktrees"))
    return S_ISDIR (hosts_mode (view, path));
  if (mode == 0)
    return is_harmless_removal (view, path, hosts_mode (view, path));
  if (repository != NULL
      && ((vmctl_repositories_is_guests (guard, repository) && is_inert (view, inside, place, mode))
          || (S_ISDIR (mode) && g_str_equal (inside, "worktrees"))))
    return TRUE;
  /* A repository among another's hooks would bring its files there. */
  if (vmctl_repositories_is_obeyed (guard, folder))
    return FALSE;
  if (is_new_worktrees_folder (view, folder))
    {
      g_autofree char *line = read_line (view, place, "");

      return g_str_equal (name, "gitdir")
                 ? adopt_worktree (view, folder, place)
                 : g_str_equal (name, "commondir") && g_strcmp0 (line, "../..") == 0
                       && vmctl_repositories_has (guard, folder);
    }
  /* One repository lies in another's folder only as a submodule's. */
  if (!lies_among (view, folder, "/modules")
      && (outer != NULL || (repository != NULL && g_str_equal (name, ".git"))))
    return FALSE;
  if (g_str_equal (name, ".git"))
    return S_ISDIR (mode)
               ? hosts_mode (view, path) == 0 && vmctl_repositories_adopt (guard, path, folder)
               : is_guests_file (view, path) && is_harmless_pointer (view, folder, place);
  return (S_ISDIR (mode) || S_ISREG (mode)) && g_ascii_strcasecmp (name, "commondir") != 0
         && vmctl_repositories_completes (guard, path) && is_all_harmless (view, folder, folder)
         && vmctl_repositories_adopt (guard, folder, folder);
}

gboolean
vmctl_view_is_astray (VmctlView *view, const char *path)
{
  const char *start = g_strrstr (path, "/worktrees/");

  if (start == NULL)
    return FALSE;

  const char *name = start + strlen ("/worktrees/");
  g_autofree char *folder = g_strndup (path, (gsize) (name - path) + strcspn (name, "/"));
  g_autofree char *gitdir = vmctl_path (folder, "gitdir");
  g_autofree char *place = vmctl_shadow_place (gitdir);

  if (!lies_among (view, folder, "/worktrees") || hosts_mode (view, folder) != 0)
    return FALSE;

  g_autofree char *dot_git = find_dot_git (view, place);

  /* Git begins with the lock, before it says where the checkout is. */
  return dot_git != NULL ? *dot_git == '\0'
                         : hosts_mode (view, place) == 0 && g_str_has_suffix (path, "/locked");
}

static void
queue_below (VmctlView *view, const char *folder, gboolean (*is_due) (const char *path))
{
  g_autoptr (GPtrArray) paths = vmctl_shadows_list (view->shadows, folder);

  VMCTL_FOREACH (const char, path, paths)
    if (vmctl_shadows_find (view->shadows, path)->is_changed && (is_due == NULL || is_due (path)))
      g_queue_push_tail (&view->unsettled, g_strdup (path));
}

static gboolean
joins_submodule (const char *path)
{
  return g_str_has_suffix (path, DOT_GIT)
         || (g_str_has_suffix (path, "/config") && strstr (path, "/modules/") != NULL);
}

static gboolean
is_no_gitdir (const char *path)
{
  return !g_str_has_suffix (path, "/gitdir");
}

void
vmctl_view_queue_git (VmctlView *view, const char *path, VmctlGitEvent event)
{
  g_autofree char *folder = g_path_get_dirname (path);

  if (event == VMCTL_GIT_LEFT)
    {
      g_autofree char *dot_git = g_strconcat (path, DOT_GIT, NULL);

      if (hosts_mode (view, path) == 0)
        vmctl_repositories_forget (view->guard, path);
      else if (vmctl_repositories_has (view->guard, path))
        queue_below (view, path, NULL);
      else if (vmctl_shadows_find (view->shadows, dot_git) != NULL)
        g_queue_push_tail (&view->unsettled, g_steal_pointer (&dot_git));
    }
  else if (event == VMCTL_GIT_ASTRAY && !is_no_gitdir (path))
    {
      queue_below (view, folder, is_no_gitdir);
      g_queue_push_tail (&view->unsettled, g_steal_pointer (&folder));
    }
  else if (event == VMCTL_GIT_WRITTEN && hosts_mode (view, path) == 0 && !joins_submodule (path))
    vmctl_repositories_forget (view->guard, path);
  /* A submodule's pointer, its repository and core.worktree each wait for the others. */
  else if (event == VMCTL_GIT_WRITTEN
           && ((joins_submodule (path) && !S_ISDIR (hosts_mode (view, path)))
               || (lies_among (view, folder, "/modules")
                   && vmctl_repositories_has (view->guard, folder)
                   && g_strv_contains (VMCTL_ARGV ("HEAD", "objects", "refs"),
                                       path + strlen (folder) + 1))))
    {
      queue_below (view, VMCTL_AREA_PROJECT, joins_submodule);
      queue_below (view, VMCTL_AREA_REPOSITORY, joins_submodule);
    }
}
