/* What the guest sees at a path: the host's file, its own changed version, or a substitute that the
 * view keeps in step with the host's file. */
#include "base/files.h"
#include "project/mixed/token-file.h"
#include "project/view/view.h"

#include <errno.h>

/* Whether the guest has a file of its own below @folder. */
static gboolean
holds_guests_files (VmctlView *view, const char *folder)
{
  g_autoptr (GPtrArray) paths = vmctl_shadows_list (view->shadows, folder);

  VMCTL_FOREACH (const char, path, paths)
    {
      g_autofree char *place = vmctl_shadow_place (path);
      VmctlState now;

      if (vmctl_shadows_find (view->shadows, path)->is_changed
          && vmctl_state_read (view->root, place, &now) && now.mode != 0)
        return TRUE;
    }
  return FALSE;
}

/* With NULL for @bytes, the guest sees no file. */
static gboolean
show_bytes (VmctlView *view, const char *path, const VmctlState *hosts, GBytes *bytes)
{
  g_auto (VmctlContent) content =
      bytes != NULL ? vmctl_content_of_bytes (g_bytes_ref (bytes)) : VMCTL_NO_CONTENT;

  return vmctl_shadows_put (view->shadows, path, hosts, bytes != NULL ? hosts : &(VmctlState){ 0 },
                            &content)
         != NULL;
}

/* Where git tracks a file with tokens, the guest gets those settings as they were committed. */
static GBytes *
clean (VmctlView *view, const char *path, const VmctlMixedFormat *format, GBytes *whole)
{
  g_autoptr (GBytes) cleaned = format->clean (whole);
  g_autoptr (GBytes) committed =
      format == &vmctl_mixed_token_file && !g_bytes_equal (cleaned, whole)
          ? vmctl_view_read_committed (view, path)
          : NULL;

  return committed != NULL ? vmctl_token_file_clean_tracked (whole, committed)
                           : g_steal_pointer (&cleaned);
}

static gboolean
show_cleaned (VmctlView *view, const char *path, const VmctlState *hosts,
              const VmctlMixedFormat *format)
{
  g_autoptr (GBytes) whole = vmctl_state_bytes (view->root, path, hosts, VMCTL_MIXED_MAX_SIZE);
  g_autoptr (GBytes) cleaned = whole != NULL ? clean (view, path, format, whole) : NULL;

  return (whole != NULL || errno == EFBIG || errno == EACCES)
         && show_bytes (view, path, hosts, cleaned);
}

gboolean
vmctl_view_refresh (VmctlView *view, const char *path)
{
  VmctlShadow *shadow = vmctl_shadows_find (view->shadows, path);
  const VmctlMixedFormat *format = vmctl_guard_format (view->guard, path);
  VmctlState hosts;

  if (shadow != NULL && shadow->is_committed && !shadow->is_changed)
    return vmctl_view_renew_committed (view, path) || vmctl_view_refresh (view, path);
  if (shadow != NULL && format == &vmctl_mixed_git_config && vmctl_view_is_locked (view, path))
    return TRUE;
  if (shadow != NULL && format == &vmctl_mixed_git_config && shadow->is_changed)
    return vmctl_view_follow_settings (view, path);
  if (shadow != NULL ? shadow->is_changed
                     : format == NULL && !vmctl_shadows_any_below (view->shadows, path))
    return TRUE;
  if (!vmctl_state_read (view->root, path, &hosts))
    return FALSE;
  if (shadow != NULL && vmctl_state_untouched (&shadow->hosts, &hosts))
    return TRUE;
  if (shadow != NULL && vmctl_truth_is_refreshed (view->guard, path))
    {
      shadow->hosts = hosts;
      return TRUE;
    }
  if (format != NULL && S_ISREG (hosts.mode) && !vmctl_guard_hides_path (view->guard, path))
    return show_cleaned (view, path, &hosts, format);
  /* To the host a folder with only held files looks empty, and `git clean` removes it. */
  if (hosts.mode == 0 && holds_guests_files (view, path))
    {
      struct timespec now = { .tv_nsec = UTIME_NOW };

      return vmctl_shadows_put (view->shadows, path, &hosts,
                                &(VmctlState){ S_IFDIR | 0755, .atime = now, .mtime = now }, NULL)
             != NULL;
    }
  if (shadow != NULL)
    vmctl_shadows_drop (view->shadows, path, S_ISDIR (hosts.mode));
  return TRUE;
}

gboolean
vmctl_view_read_state (VmctlView *view, const char *path, VmctlState *state)
{
  g_autofree char *place =
      vmctl_view_refresh (view, path) ? vmctl_shadows_locate (view->shadows, path) : NULL;

  return place != NULL && vmctl_state_read (view->root, place, state);
}

GBytes *
vmctl_view_read_mixed (VmctlView *view, const char *place, const VmctlState *state)
{
  return S_ISREG (state->mode) ? vmctl_state_bytes (view->root, place, state, VMCTL_MIXED_MAX_SIZE)
                               : NULL;
}

GPtrArray *
vmctl_view_list_shadows (VmctlView *view, const char *folder)
{
  g_autoptr (GPtrArray) paths = vmctl_shadows_list (view->shadows, folder);
  g_autoptr (GHashTable) seen = g_hash_table_new (g_str_hash, g_str_equal);
  GPtrArray *names = g_ptr_array_new_with_free_func (g_free);

  VMCTL_FOREACH (char, path, paths)
    {
      char *name = path + strlen (folder) + 1;
      VmctlState now;

      name[strcspn (name, "/")] = '\0';
      if (g_hash_table_add (seen, name) && vmctl_view_read_state (view, path, &now) && now.mode != 0
          && vmctl_shadows_find (view->shadows, path) != NULL)
        g_ptr_array_add (names, g_strdup (name));
    }
  return names;
}

GPtrArray *
vmctl_view_list (VmctlView *view, const char *folder)
{
  g_autoptr (GPtrArray) names = vmctl_view_list_shadows (view, folder);
  g_autoptr (GPtrArray) hosts = vmctl_list_beneath (view->root, folder);

  if (hosts == NULL && errno != ENOENT && errno != ENOTDIR && errno != ELOOP)
    return NULL;
  for (guint i = 0; hosts != NULL && i < hosts->len; i++)
    {
      g_autofree char *path = vmctl_path (folder, hosts->pdata[i]);

      if (vmctl_shadows_find (view->shadows, path) == NULL)
        g_ptr_array_add (names, g_strdup (hosts->pdata[i]));
    }
  return g_steal_pointer (&names);
}
