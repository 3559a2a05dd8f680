/* The view's part in git's configuration: it knows which keys are the user's, and keeps the guest's
 * version in step with the host's. */
#include "project/view/view.h"

static gboolean
is_checkout (const char *path, const char *value, gpointer view)
{
  g_autofree char *folder = g_path_get_dirname (path);

  return vmctl_view_is_checkout (view, folder, value);
}

VmctlGitOwner
vmctl_view_find_owner (VmctlView *view, const char *path, const VmctlState *now, GBytes *hosts)
{
  const VmctlEntry *entry = vmctl_recorder_left (view->recorder, path, now);
  const VmctlState *found = entry != NULL ? &entry->stored.before : now;
  g_autofree char *folder = g_path_get_dirname (path);
  GBytes *users = entry != NULL && S_ISREG (found->mode)
                      ? vmctl_journal_read_bytes (view->journal, found, VMCTL_MIXED_MAX_SIZE)
                      : NULL;

  if (users == NULL && found->mode != 0 && hosts != NULL)
    users = g_bytes_ref (hosts);
  return (VmctlGitOwner){ users,
                          found->mode == 0 && vmctl_repositories_is_guests (view->guard, folder),
                          is_checkout, view };
}

gboolean
vmctl_view_is_locked (VmctlView *view, const char *path)
{
  g_autofree char *lock = g_strconcat (path, ".lock", NULL);
  g_autofree char *place = vmctl_shadows_locate (view->shadows, lock);
  VmctlState now;

  return vmctl_shadow_path (place) != NULL && vmctl_state_read (view->root, place, &now)
         && now.mode != 0;
}

gboolean
vmctl_view_follow_settings (VmctlView *view, const char *path)
{
  VmctlShadow old = *vmctl_shadows_find (view->shadows, path);
  const VmctlNode *node = vmctl_shadows_node (view->shadows, path);
  g_autofree char *place = vmctl_shadow_place (path);
  const VmctlEntry *entry = vmctl_journal_find (view->journal, place);
  VmctlState hosts;
  VmctlState own;

  if (entry == NULL || view->recorder->begun->len > 0 || (node != NULL && node->descriptors != NULL)
      || !vmctl_state_read (view->root, path, &hosts) || vmctl_state_untouched (&old.hosts, &hosts)
      || !vmctl_state_read (view->root, place, &own))
    return TRUE;

  g_autoptr (GBytes) whole = vmctl_view_read_mixed (view, path, &hosts);
  g_autoptr (GBytes) shown = whole != NULL ? vmctl_mixed_git_config.clean (whole) : NULL;
  g_autoptr (GBytes) after = vmctl_view_read_mixed (view, place, &own);
  g_autoptr (GBytes) before =
      S_ISREG (entry->stored.before.mode)
          ? vmctl_journal_read_bytes (view->journal, &entry->stored.before, VMCTL_MIXED_MAX_SIZE)
          : NULL;

  vmctl_shadows_find (view->shadows, path)->hosts = hosts;
  if (own.links != 1 || (before == NULL && entry->stored.before.mode != 0)
      || !vmctl_git_config_catch_up (shown, &before, &after))
    return TRUE;

  g_auto (VmctlContent) content = vmctl_content_of_bytes (g_bytes_ref (after));

  own.mtime.tv_nsec = UTIME_NOW;

  VmctlShadow *shadow = vmctl_shadows_put (view->shadows, path, &hosts, &own, &content);

  if (shadow == NULL)
    return FALSE;
  *shadow = old;
  shadow->hosts = hosts;
  if (!vmctl_recorder_observe (view->recorder, place, VMCTL_HOLD_GIT_CONFIG))
    return FALSE;
  vmctl_recorder_rebase (view->recorder, place, before);
  return TRUE;
}
