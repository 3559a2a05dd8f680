/* The guard's part that says what is held in a repository's own folder. arrivals.c says what of
 * that may pass for its content. It makes no difference who made the repository.
 *
 * Git takes a folder of any name for a repository once it has a HEAD, with objects and refs or with
 * a commondir. So the name that would complete one is held too, until the folder is known to hold
 * nothing that git would run. */
#include "base/files.h"
#include "base/program.h"
#include "project/git/files.h"
#include "project/layout.h"
#include "project/view/guard.h"

#define DOT_GIT "/.git"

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

gboolean
vmctl_repositories_is_config (VmctlGuard *guard, const char *path)
{
  g_autofree char *name = vmctl_fold_name (path);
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

/* A folder's worktrees need no HEAD of the folder's own. */
gboolean
vmctl_repositories_completes (VmctlGuard *guard, const char *path)
{
  g_autofree char *name = vmctl_fold_name (path);

  if (!g_strv_contains (VMCTL_ARGV ("head", "objects", "refs", "commondir"), name))
    return FALSE;

  g_autofree char *folder = g_path_get_dirname (path);

#define HAS(part, folded_part) (g_str_equal (name, folded_part) || is_on_host (guard, folder, part))
  gboolean has_head = HAS ("HEAD", "head");
  gboolean has_store = HAS ("objects", "objects") && HAS ("refs", "refs")
                       && (has_head || is_on_host (guard, folder, "worktrees"));

  /* A folder that lacks a part is policed too, but a guest may have filled it before that. */
  if (vmctl_repositories_has (guard, folder))
    return has_store && !is_on_host (guard, path, "") && strchr (folder, '/') != NULL
           && !g_str_has_suffix (folder, DOT_GIT);
  return has_store || (has_head && HAS ("commondir", "commondir"));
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

gboolean
vmctl_repositories_is_obeyed (VmctlGuard *guard, const char *path)
{
  g_autofree char *folded = vmctl_fold_path (path);
  const char *inside = vmctl_repositories_inside (guard, folded);

  return is_obeyed (guard, folded)
         || (inside != NULL && *inside != '\0'
             && vmctl_rules_git_obeyed (guard->rules, inside + 1));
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
  if (creates && (g_str_has_suffix (folded, DOT_GIT) || vmctl_repositories_completes (guard, path)))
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
