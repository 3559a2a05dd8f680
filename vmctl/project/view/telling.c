/* Reports the changes that are held, and those that the guest takes back. Tools pass through held
 * states in their ordinary work, so those are marked as routine: logged, but not flagged. */
#include "project/view/view.h"

#define MAX_COMPARED (1 << 20)

/* Git makes and removes such a lock for each change to its configuration. */
static gboolean
is_gits_lock (const char *path, VmctlHold hold)
{
  return hold == VMCTL_HOLD_GIT_STATE && g_str_has_suffix (path, ".lock");
}

/* Of git's state, only these change what it shows. The rest belongs to a command under way. */
static gboolean
is_gits_scratch (VmctlView *view, const char *path, VmctlHold hold)
{
  g_autofree char *folded = vmctl_fold_path (path);
  const char *inside = vmctl_repositories_inside (view->guard, folded);

  return hold == VMCTL_HOLD_GIT_STATE
         && (inside == NULL
             || (strstr (inside, "/info/") == NULL && strstr (inside, "/refs/replace/") == NULL));
}

/* Whether the guest's file is empty, or on its way to being the host's file again. */
static gboolean
is_part_of_hosts (VmctlView *view, const char *path, const VmctlState *own)
{
  g_autofree char *place = vmctl_shadow_place (path);
  VmctlState hosts;

  if (!S_ISREG (own->mode) || own->size == 0)
    return S_ISREG (own->mode);
  if (!vmctl_state_read (view->root, path, &hosts) || !S_ISREG (hosts.mode)
      || hosts.size < own->size || vmctl_guard_format (view->guard, path) != NULL)
    return FALSE;

  g_autoptr (GBytes) whole = vmctl_state_bytes (view->root, path, &hosts, MAX_COMPARED);
  g_autoptr (GBytes) part = vmctl_state_bytes (view->root, place, own, MAX_COMPARED);
  gsize size = part != NULL ? g_bytes_get_size (part) : 0;

  return whole != NULL && size > 0 && size <= g_bytes_get_size (whole)
         && memcmp (g_bytes_get_data (whole, NULL), g_bytes_get_data (part, NULL), size) == 0;
}

/* `git init` tries whether it can make a link. */
static gboolean
is_gits_trial (VmctlView *view, const char *path, const VmctlState *own)
{
  g_autofree char *place = vmctl_shadow_place (path);
  g_autofree char *target = vmctl_state_target (view->root, place, own);

  return g_strcmp0 (target, "testing") == 0
         && g_regex_match_simple ("/t[[:alnum:]]{6}\\z", path, G_REGEX_RAW, 0);
}

void
vmctl_view_tell_held (VmctlView *view, const char *path, VmctlHold hold, const VmctlState *own)
{
  VmctlShadow *shadow = vmctl_shadows_find (view->shadows, path);

  if (is_gits_lock (path, hold) || vmctl_view_postpone (view, path, own))
    return;
  /* A removal is half of how tools replace a file, and plants nothing. */
  if (own->mode != 0)
    {
      shadow->was_routine =
          (!shadow->was_reported || shadow->was_routine)
          && (hold == VMCTL_HOLD_NONE || is_gits_scratch (view, path, hold)
              || is_part_of_hosts (view, path, own) || is_gits_trial (view, path, own));
      shadow->was_reported = TRUE;
    }
  shadow->reported = *own;
  vmctl_view_report_turn (view, (VmctlViewReport){ VMCTL_VIEW_HELD, path });
}

void
vmctl_view_tell_passed (VmctlView *view, const char *path, VmctlHold hold, const VmctlState *own,
                        const VmctlShadow *shadow)
{
  /* A file that is removed before it is closed was never judged. */
  gboolean was_unseen = !shadow->was_reported && own->mode == 0 && shadow->hosts.mode == 0
                        && (hold == VMCTL_HOLD_RULE || hold == VMCTL_HOLD_REQUEST);

  if (was_unseen)
    vmctl_view_report_turn (view, (VmctlViewReport){ VMCTL_VIEW_HELD, path });
  /* If the guest has left the file alone since, it was not taken back, but has become harmless. */
  if (was_unseen
      || (shadow->was_reported
          && (own->mode == 0 || !vmctl_state_untouched (&shadow->reported, own))))
    vmctl_view_report_turn (
        view, (VmctlViewReport){ VMCTL_VIEW_TAKEN_BACK, path, .routine = shadow->was_routine });
}

void
vmctl_view_tell_moved (VmctlView *view, const char *from, const char *to)
{
  VmctlHold hold = vmctl_guard_hold (view->guard, to, &(VmctlIntent){ VMCTL_CHANGE, S_IFREG });

  /* The content is judged again at its new path, as when a tool saves through a temporary file. */
  if (hold != VMCTL_HOLD_NONE && hold != VMCTL_HOLD_GIT_STATE)
    vmctl_shadows_find (view->shadows, from)->was_routine = TRUE;
}
