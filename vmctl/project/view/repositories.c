/* The guard's part that says what is held in a repository's own folder, and what of that may pass
 * for its content. It makes no difference who made the repository.
 *
 * Git takes a folder of any name for a repository once it has a HEAD, with objects and refs or with
 * a commondir. So the name that would complete one is held too, until the folder is known to hold
 * nothing that git would run. */
#include "base/files.h"
#include "base/program.h"
#include "project/areas.h"
#include "project/git/files.h"
#include "project/layout.h"
#include "project/view/guard.h"

#include <errno.h>
#include <fcntl.h>

#define DOT_GIT "/.git"
#define POINTER_PREFIX "gitdir: "

static gboolean
is_repository (VmctlGuard *guard, const char *folded)
{
  return g_str_has_suffix (folded, DOT_GIT) || g_str_equal (folded, VMCTL_AREA_REPOSITORY)
         || g_hash_table_contains (guard->repositories, folded);
}

gboolean
vmctl_repositories_has (VmctlGuard *guard, const char *folder)
{
  g_autofree char *folded = vmctl_fold_path (folder);

  return is_repository (guard, folded);
}

const char *
vmctl_repositories_inside (VmctlGuard *guard, const char *folded)
{
  g_autofree char *above = g_strdup (folded);

  do
    if (is_repository (guard, above))
      return folded + strlen (above);
  while (vmctl_path_go_up (above));
  return NULL;
}

static char *
fold_name (const char *path)
{
  const char *slash = strrchr (path, '/');

  return vmctl_fold_path (slash != NULL ? slash + 1 : path);
}

gboolean
vmctl_repositories_is_config (VmctlGuard *guard, const char *path)
{
  g_autofree char *name = fold_name (path);
  gboolean is_named = g_str_equal (name, "config") || g_str_equal (name, "config.worktree");
  g_autofree char *folded =
      is_named || g_hash_table_size (guard->configs) > 0 ? vmctl_fold_path (path) : NULL;

  if (folded == NULL || g_hash_table_contains (guard->configs, folded))
    return folded != NULL;
  /* A worktree's own configuration counts even if its checkout is not shared. */
  return is_named && vmctl_path_go_up (folded)
         && (is_repository (guard, folded)
             || (vmctl_path_go_up (folded) && g_str_has_suffix (folded, "/worktrees")
                 && vmctl_path_go_up (folded) && is_repository (guard, folded)));
}

/* What can't be looked at counts as there. */
static gboolean
is_on_host (VmctlGuard *guard, const char *folder, const char *name)
{
  g_autofree char *path = vmctl_path (folder, name);
  VmctlState now;

  return !vmctl_state_read (guard->root, path, &now) || now.mode != 0;
}

/* Whether git would take the folder above @path for a repository once @path is there. */
static gboolean
completes_repository (VmctlGuard *guard, const char *path)
{
  g_autofree char *name = fold_name (path);

  if (!g_strv_contains (VMCTL_ARGV ("head", "objects", "refs", "commondir"), name))
    return FALSE;

  g_autofree char *folder = g_path_get_dirname (path);

#define HAS(part, folded_part) (g_str_equal (name, folded_part) || is_on_host (guard, folder, part))
  gboolean has_store = HAS ("objects", "objects") && HAS ("refs", "refs");

  /* A folder that lacks a part is policed too, but a guest may have filled it before that. */
  if (vmctl_repositories_has (guard, folder))
    return has_store && HAS ("HEAD", "head") && !is_on_host (guard, path, "")
           && strchr (folder, '/') != NULL && !g_str_has_suffix (folder, DOT_GIT);
  return HAS ("HEAD", "head") && (has_store || HAS ("commondir", "commondir"));
#undef HAS
}

/* The host may have made a bare repository of the folder since the guest looked that up. */
static void
discover_around (VmctlGuard *guard, const char *path, const char *folded)
{
  g_autofree char *folder = g_path_get_dirname (path);
  const char *name = strrchr (folded, '/');

  if (name == NULL)
    return;
  if (name - folded > 6 && g_str_has_prefix (name - 6, "/hooks/"))
    vmctl_path_go_up (folder);
  else if (!g_str_equal (name, "/config") && !g_str_equal (name, "/hooks"))
    return;
  vmctl_repositories_discover (guard, folder);
}

static gboolean
is_obeyed (VmctlGuard *guard, const char *folded)
{
  g_autofree char *above = g_strdup (folded);

  do
    if (g_hash_table_contains (guard->obeyed, above))
      return TRUE;
  while (vmctl_path_go_up (above));
  return FALSE;
}

VmctlHold
vmctl_repositories_hold (VmctlGuard *guard, const char *path, const char *folded,
                         const VmctlIntent *intent)
{
  gboolean creates = intent->operation == VMCTL_CREATE;

  discover_around (guard, path, folded);
  if (!S_ISDIR (intent->mode) && vmctl_repositories_is_config (guard, path))
    return VMCTL_HOLD_GIT_CONFIG;
  if (is_obeyed (guard, folded))
    return VMCTL_HOLD_GIT;
  if (creates && (g_str_has_suffix (folded, DOT_GIT) || completes_repository (guard, path)))
    return VMCTL_HOLD_NEW_REPOSITORY;

  const char *inside = vmctl_repositories_inside (guard, folded);

  if (inside == NULL)
    return VMCTL_HOLD_NONE;
  if (*inside == '\0')
    return S_ISDIR (intent->mode) || !g_str_has_suffix (folded, DOT_GIT) ? VMCTL_HOLD_NONE
                                                                         : VMCTL_HOLD_GIT;
  /* Through a link, the host's git would write wherever the guest chose. */
  if ((creates && !S_ISREG (intent->mode) && !S_ISDIR (intent->mode))
      || vmctl_rules_git_obeyed (guard->rules, inside + 1 + vmctl_git_checkout_length (inside + 1)))
    return VMCTL_HOLD_GIT;
  return vmctl_rules_git_writable (guard->rules, inside + 1) ? VMCTL_HOLD_NONE
                                                             : VMCTL_HOLD_GIT_STATE;
}

gboolean
vmctl_repositories_is_guests (VmctlGuard *guard, const char *folder)
{
  const VmctlEntry *entry = vmctl_journal_find (guard->recorder->journal, folder);

  return entry != NULL ? entry->stored.before.mode == 0 : !is_on_host (guard, folder, "");
}

/* The text of a small regular file, or NULL. */
static char *
read_text (VmctlGuard *guard, const char *place, const VmctlState *state)
{
  g_autoptr (GBytes) bytes =
      S_ISREG (state->mode) ? vmctl_state_bytes (guard->root, place, state, PATH_MAX) : NULL;
  gsize size = 0;
  const char *data = bytes != NULL ? g_bytes_get_data (bytes, &size) : NULL;

  return bytes != NULL && (size == 0 || memchr (data, '\0', size) == NULL)
             ? g_strndup (size > 0 ? data : "", size)
             : NULL;
}

/* What follows @prefix in @text, if that is one line; or NULL. */
static char *
read_line (const char *text, const char *prefix)
{
  gsize length = text != NULL ? strcspn (text, "\r\n") : 0;

  return length > strlen (prefix) && g_str_has_prefix (text, prefix)
                 && (text[length] == '\0' || g_str_equal (text + length, "\n"))
                 && !g_ascii_isspace (text[length - 1])
             ? g_strndup (text + strlen (prefix), length - strlen (prefix))
             : NULL;
}

static gboolean
is_harmless_config (VmctlGuard *guard, const char *path, const VmctlState *state)
{
  g_autoptr (GBytes) bytes =
      S_ISREG (state->mode) ? vmctl_state_bytes (guard->root, path, state, VMCTL_MIXED_MAX_SIZE)
                            : NULL;
  g_autoptr (GBytes) passed = NULL;

  return bytes != NULL
         && vmctl_mixed_git_config.merge (&(VmctlMixedChange){ guard->share, path, .after = bytes },
                                          &passed)
         && passed != NULL && g_bytes_equal (passed, bytes);
}

static gboolean
holds_only_samples (VmctlGuard *guard, const char *hooks)
{
  g_autoptr (GPtrArray) names = vmctl_list_beneath (guard->root, hooks);

  for (guint i = 0; names != NULL && i < names->len; i++)
    if (!g_str_has_suffix (names->pdata[i], ".sample"))
      return FALSE;
  return names != NULL;
}

/* Whether the host's @folder, taken for a repository, has nothing that git would run. */
static gboolean
runs_nothing (VmctlGuard *guard, const char *folder)
{
  for (GStrv name = guard->share->rules.git_obeyed; *name != NULL; name++)
    {
      g_autofree char *path = vmctl_path (folder, *name);
      struct stat status;

      /* This follows links on the way, as git would. */
      if (fstatat (guard->root, path, &status, AT_SYMLINK_NOFOLLOW) < 0
          && (errno == ENOENT || errno == ENOTDIR))
        continue;

      VmctlState now;

      if (!vmctl_state_read (guard->root, path, &now)
          || !(g_str_equal (*name, "/config")  ? is_harmless_config (guard, path, &now)
               : g_str_equal (*name, "/hooks") ? holds_only_samples (guard, path)
                                               : FALSE))
        return FALSE;
    }
  return TRUE;
}

/* A new ".git" file may lead to a submodule's repository, or to a worktree's that the guest made.
 */
static gboolean
is_harmless_pointer (VmctlGuard *guard, const char *top, const char *text)
{
  g_autofree char *given = read_line (text, POINTER_PREFIX);
  g_autofree char *folder =
      given != NULL ? vmctl_guard_resolve (guard, top, given, VMCTL_HOLD_GIT) : NULL;
  g_autofree char *above = folder != NULL ? g_path_get_dirname (folder) : NULL;
  g_autofree char *folded = above != NULL ? vmctl_fold_path (above) : NULL;
  const char *inside = folded != NULL ? vmctl_repositories_inside (guard, folded) : NULL;

  if (inside == NULL || *given == '~' || is_on_host (guard, top, ".git"))
    return FALSE;
  vmctl_repositories_discover (guard, folder);
  return vmctl_repositories_has (guard, folder) && is_on_host (guard, folder, "")
         && (vmctl_path_within (inside, "/modules")
             || (g_str_equal (inside, "/worktrees")
                 && vmctl_repositories_is_guests (guard, folder)))
         && vmctl_repositories_adopt (guard, folder, top);
}

gboolean
vmctl_repositories_is_checkout (VmctlGuard *guard, const char *folder, const char *given)
{
  g_autofree char *above = g_path_get_dirname (folder);
  g_autofree char *folded = vmctl_fold_path (above);
  const char *inside = vmctl_repositories_inside (guard, folded);

  if (inside == NULL || !vmctl_path_within (inside, "/modules"))
    return FALSE;
  if (given == NULL || !g_str_has_prefix (given, "../"))
    return given == NULL;

  g_autofree char *top = vmctl_guard_resolve (guard, folder, given, VMCTL_HOLD_GIT);
  g_autofree char *dot_git = top != NULL ? vmctl_path (top, ".git") : NULL;
  VmctlState now;
  g_autofree char *text = top != NULL && vmctl_state_read (guard->root, dot_git, &now)
                              ? read_text (guard, dot_git, &now)
                              : NULL;
  g_autofree char *line = read_line (text, POINTER_PREFIX);
  g_autofree char *back =
      line != NULL ? vmctl_guard_resolve (guard, top, line, VMCTL_HOLD_GIT) : NULL;

  return g_strcmp0 (back, folder) == 0 && vmctl_path_within (top, VMCTL_AREA_PROJECT);
}

/* A worktree of the guest's reaches the host if its checkout is a new one in the project. */
static gboolean
adopt_worktree (VmctlGuard *guard, const char *folder, const char *text)
{
  g_autofree char *line = read_line (text, "");
  g_autofree char *dot_git = line != NULL ? vmctl_share_to_view (guard->share, line) : NULL;

  if (dot_git == NULL || !vmctl_path_within (dot_git, VMCTL_AREA_PROJECT)
      || !vmctl_path_is_plain (dot_git) || !g_str_has_suffix (dot_git, DOT_GIT))
    return FALSE;

  g_autofree char *top = g_path_get_dirname (dot_git);
  g_autofree char *reached = vmctl_guard_resolve (guard, top, ".", VMCTL_HOLD_GIT);

  return g_strcmp0 (reached, top) == 0 && vmctl_repositories_is_guests (guard, top)
         && vmctl_repositories_adopt (guard, folder, top);
}

static gboolean
is_worktrees_folder (VmctlGuard *guard, const char *folder)
{
  g_autofree char *above = g_path_get_dirname (folder);

  return g_str_has_suffix (above, "/worktrees") && vmctl_path_go_up (above)
         && vmctl_repositories_has (guard, above) && vmctl_repositories_is_guests (guard, folder);
}

/* What `git init` writes from its template. */
static gboolean
is_inert (VmctlGuard *guard, const char *path, const VmctlState *own, const char *text)
{
  g_autofree char *folder = g_strdup (path);

  while (vmctl_path_go_up (folder) && !vmctl_repositories_has (guard, folder))
    ;

  const char *inside = path + strlen (folder) + 1;

  if (!(S_ISREG (own->mode) || S_ISDIR (own->mode)) || !vmctl_repositories_has (guard, folder)
      || !vmctl_repositories_is_guests (guard, folder))
    return FALSE;
  return g_str_equal (inside, "info/exclude")
             ? text != NULL && g_regex_match_simple ("\\A(#.*\\n|\\n)*+\\z", text, G_REGEX_RAW, 0)
             : vmctl_rules_git_inert (guard->rules, inside);
}

gboolean
vmctl_repositories_let_pass (VmctlGuard *guard, const char *path, const char *place,
                             const VmctlState *own)
{
  g_autofree char *name = fold_name (path);
  g_autofree char *folder = g_path_get_dirname (path);
  g_autofree char *folded_folder = vmctl_fold_path (folder);
  g_autofree char *text = read_text (guard, place, own);

  if (own->mode == 0)
    return FALSE;
  if (is_inert (guard, path, own, text))
    return TRUE;
  /* A repository among another's hooks would bring its files there. */
  if (is_obeyed (guard, folded_folder))
    return FALSE;
  if (g_str_equal (name, ".git"))
    return S_ISDIR (own->mode)
               ? !is_on_host (guard, path, "") && vmctl_repositories_adopt (guard, path, folder)
               : is_harmless_pointer (guard, folder, text);
  if (is_worktrees_folder (guard, folder))
    return g_str_equal (name, "gitdir")
               ? adopt_worktree (guard, folder, text)
               : g_str_equal (name, "commondir") && g_strcmp0 (text, "../..\n") == 0
                     && vmctl_repositories_has (guard, folder);
  return (S_ISDIR (own->mode) || S_ISREG (own->mode)) && !g_str_equal (name, "commondir")
         && completes_repository (guard, path) && runs_nothing (guard, folder)
         && vmctl_repositories_adopt (guard, folder, folder);
}
