/* BRIDGE */
#include "base/error.h"
#include "base/json.h"
#include "base/program.h"
#include "project/changes.h"
#include "project/plan.h"
#include "project/planner.h"
#include "project/restore.h"
#include "project/share.h"
#include "project/stored-plan.h"

#define SHARE(plan) g_autoptr (VmctlShare) share = vmctl_share_from_json (plan, NULL)

void
vmctl_share_announce (VmctlStore *store, JsonObject *plan)
{
  SHARE (plan);
  vmctl_share_announce_typed (store, share);
}
gboolean
vmctl_share_has_mode (JsonObject *plan, const char *mode)
{
  return g_strcmp0 (vmctl_json_string (plan, "mode"), mode) == 0;
}
JsonObject *
vmctl_share_folder (JsonObject *plan, const char *name)
{
  JsonArray *folders = vmctl_json_array (plan, "folders");
  for (guint i = 0; folders != NULL && i < json_array_get_length (folders); i++)
    if (g_strcmp0 (vmctl_json_string (json_array_get_object_element (folders, i), "name"), name)
        == 0)
      return json_array_get_object_element (folders, i);
  return NULL;
}
int
vmctl_share_open_folder (JsonObject *folder)
{
  g_autoptr (VmctlArea) area = vmctl_area_from_json (folder, NULL);
  return vmctl_area_open (area);
}
char *
vmctl_share_show_path (JsonObject *plan, const char *path)
{
  SHARE (plan);
  return vmctl_share_show_path_typed (share, path);
}
JsonObject *
vmctl_share_plan (VmctlStore *store, VmctlSettings *settings, GError **error)
{
  g_auto (GStrv) cache = vmctl_settings_list (settings, "cache");
  g_auto (GStrv) private = vmctl_settings_list (settings, "private");
  g_auto (GStrv) hide = vmctl_settings_list (settings, "hide");
  g_auto (GStrv) unhide = vmctl_settings_list (settings, "unhide");
  g_auto (GStrv) mount = vmctl_settings_list (settings, "mount");
  VmctlSpec spec = { { .project = vmctl_settings_text (settings, "project"),
                       .share = (guint) vmctl_enum_parse (vmctl_share_modes,
                                                          vmctl_settings_text (settings, "share")),
                       .worktree = vmctl_settings_text (settings, "worktree"),
                       .cache = cache },
                     .hide = hide,
                     .unhide = unhide,
                     .private = private,
                     .mount = mount,
                     .project_quota = vmctl_settings_number (settings, "project-quota") };
  g_autoptr (VmctlShare) share = vmctl_share_from_spec (store, &spec, error);
  return vmctl_share_to_json (share);
}
JsonObject *
vmctl_stored_plan_load (const char *dir, GError **damage, GError **error)
{
  g_autoptr (VmctlShare) share = vmctl_share_load (dir, damage, error);
  return vmctl_share_to_json (share);
}
JsonObject *
vmctl_changes_load_plan (const char *dir, GError **error)
{
  g_autoptr (VmctlShare) share = vmctl_share_load_project (dir, error);
  return vmctl_share_to_json (share);
}
gboolean
vmctl_share_prepare (const VmctlShare *old, GCancellable *cancellable, GError **error)
{
  SHARE (old->plan);
  gboolean done = vmctl_share_prepare_typed (share, old->dir, cancellable, error);
  g_autoptr (JsonObject) stored = vmctl_share_to_json (share);
  vmctl_json_update (old->plan, stored);
  return done;
}
gboolean
vmctl_share_start (const VmctlShare *old, VmctlVacancy *vacancy, GPtrArray *jails,
                   GCancellable *cancellable, GError **error)
{
  SHARE (old->plan);
  return vmctl_share_start_typed (share, old->dir, old->events, vacancy, jails, cancellable, error);
}
gboolean
vmctl_share_start_view (const VmctlShare *old, VmctlJail *view, int fuse, GError **error)
{
  SHARE (old->plan);
  return vmctl_share_start_view_typed (share, old->dir, old->events, view, fuse, error);
}
void
vmctl_share_describe_mounts (JsonObject *plan, VmctlBuffer *fields)
{
  SHARE (plan);
  vmctl_share_describe_mounts_typed (share, fields);
}
gboolean
vmctl_changes_may_stand (const char *dir, JsonObject *plan)
{
  SHARE (plan);
  return vmctl_changes_may_stand_typed (dir, share);
}
gboolean
vmctl_changes_list (VmctlStore *store, const char *dir, VmctlMask *mask, gboolean patches,
                    JsonObject *result, GCancellable *cancellable, GError **error)
{
  g_autoptr (VmctlDiff) diff = vmctl_diff_new ();
  if (!vmctl_changes_list_typed (store, dir, mask, patches, diff, cancellable, error))
    return FALSE;
  g_autoptr (JsonObject) all = vmctl_diff_to_json (diff);
  vmctl_json_copy (result, all, VMCTL_ARGV ("project", "refs", "index_entries"));
  return TRUE;
}
JsonObject *
vmctl_changes_restore (const char *dir, JsonObject *plan, JsonObject *request,
                       GCancellable *cancellable, GError **error)
{
  SHARE (plan);
  g_autoptr (VmctlRestoreRequest) typed = vmctl_restore_request_from_json (request, error);
  g_autoptr (VmctlRestoreResult) result =
      typed != NULL ? vmctl_changes_restore_typed (dir, share, typed, cancellable, error) : NULL;
  return vmctl_restore_result_to_json (result);
}
void
vmctl_changes_add_damage (JsonObject *result, const char *damage)
{
  json_array_add_object_element (vmctl_json_array (result, "conflicts"),
                                 vmctl_path_outcome_to_json (&(VmctlPathOutcome){
                                     ".", .conflict = VMCTL_CONFLICT_DAMAGED, .why = damage }));
}
JsonArray *
vmctl_changes_versions (const char *dir, JsonObject *plan, const char *folder,
                        GCancellable *cancellable, GError **error)
{
  SHARE (plan);
  g_autoptr (GPtrArray) versions =
      vmctl_changes_versions_typed (dir, share, folder, cancellable, error);
  return versions != NULL ? vmctl_list_to_json (&vmctl_saved_version_type, versions) : NULL;
}
/* END BRIDGE */
