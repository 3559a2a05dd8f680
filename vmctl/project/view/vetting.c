/* Puts a vetted file into place, where the host is not to get it as it is. See truth.h. */
#include "project/view/view.h"

gboolean
vmctl_view_vets (VmctlView *view, const char *path)
{
  const VmctlShadow *shadow = vmctl_shadows_find (view->shadows, path);
  VmctlIntent intent = { VMCTL_CREATE, S_IFREG, .is_vetted = TRUE };

  return vmctl_truth_covers (view->guard, path)
         && (shadow != NULL
                 ? !shadow->is_changed
                       && vmctl_guard_hold (view->guard, path, &intent) == VMCTL_HOLD_NONE
                 : !vmctl_view_needs_shadow (view, path, &intent));
}

gboolean
vmctl_view_mend (VmctlView *view, const char *path, mode_t mode, const VmctlRuling *verdict)
{
  GBytes *bytes = verdict->mended;
  g_auto (VmctlContent) content =
      bytes != NULL ? vmctl_content_of_bytes (g_bytes_ref (bytes)) : VMCTL_NO_CONTENT;
  struct timespec now = { .tv_nsec = UTIME_NOW };
  VmctlState state = { bytes != NULL ? mode : 0, .atime = now, .mtime = now };
  VmctlState hosts;

  /* The guest's command succeeds, but part of it is left out. */
  if (!verdict->keeps_own)
    vmctl_view_refuse (view, VMCTL_REFUSAL_MISLEADS_GIT, path, 0);
  return verdict->finding == VMCTL_NO_NEWS
         || (vmctl_state_read (view->root, path, &hosts)
             && ((bytes == NULL && hosts.mode == 0)
                 || vmctl_view_replace (view, path, &hosts, &state, &content)
                        == VMCTL_CONFLICT_NONE));
}

gboolean
vmctl_view_carry_out (VmctlView *view, const VmctlRuling *verdict, const char *place,
                      const char *path, VmctlNode *node)
{
  g_auto (VmctlContent) content = VMCTL_NO_CONTENT;
  VmctlState own;
  VmctlState hosts;

  if (!vmctl_state_read (view->root, place, &own)
      || !vmctl_content_open (view->root, place, &own, &content)
      || !vmctl_view_mend (view, path, own.mode, verdict)
      || !vmctl_state_read (view->root, path, &hosts))
    return FALSE;
  if (vmctl_shadows_find (view->shadows, path) != NULL)
    vmctl_shadows_drop (view->shadows, path, FALSE);
  if (!verdict->keeps_own)
    return TRUE;
  if (vmctl_shadows_put_as (view->shadows, path, node, &hosts, &own, &content) == NULL)
    return FALSE;
  vmctl_truth_note_substitute (view->guard, path);
  return TRUE;
}

/* `git clone` checks that the two names are one file, so the old one gets a substitute too. */
gboolean
vmctl_view_link_mended (VmctlView *view, const VmctlRuling *verdict, const char *twin,
                        const char *path)
{
  g_autofree char *place = vmctl_shadows_locate (view->shadows, twin);
  g_auto (VmctlContent) content = VMCTL_NO_CONTENT;
  VmctlState own;
  VmctlState hosts;

  if (!vmctl_state_read (view->root, place, &own)
      || !vmctl_view_mend (view, path, own.mode, verdict)
      || !vmctl_state_read (view->root, path, &hosts))
    return FALSE;
  if (!verdict->keeps_own)
    return TRUE;
  if (vmctl_shadows_find (view->shadows, twin) == NULL
      && !(vmctl_view_has_room (view, twin, own.allocated)
           && vmctl_content_open (view->root, twin, &own, &content)
           && vmctl_shadows_put (view->shadows, twin, &own, &own, &content) != NULL))
    return FALSE;

  VmctlShadow *shadow = vmctl_shadows_link (view->shadows, path, twin);

  if (shadow != NULL)
    shadow->hosts = hosts;
  return shadow != NULL;
}
