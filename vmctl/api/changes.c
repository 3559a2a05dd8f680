/* VmctlClient's calls about what a session changed. */
#include "project/changes.h"

#include "api/objects-private.h"
#include "base/error.h"
#include "base/json.h"
#include "session/record.h"
#include "session/undo.h"

JsonNode *
vmctl_client_diff (VmctlClient *client, const char *session, const char *only, const char *engine,
                   gboolean patches, GCancellable *cancellable, GError **error)
{
  if (only != NULL && !g_str_equal (only, "project") && !g_str_equal (only, "disk"))
    return vmctl_fail_null (error, INVALID_ARGUMENT,
                            "'%s' is no part of a diff\nUse project or disk.", only);
  if (g_strcmp0 (only, "disk") == 0 || engine != NULL)
    return vmctl_fail_null (error, NOT_SUPPORTED, "this vmctl can't compare disks");

  g_autoptr (JsonObject) record = vmctl_session_find (client->store, session, error);
  g_autofree char *dir =
      record != NULL ? vmctl_session_dir (client->store, vmctl_json_string (record, "id")) : NULL;
  JsonArray *changes =
      dir != NULL ? vmctl_changes_list (client->store, dir, patches, cancellable, error) : NULL;

  if (changes == NULL)
    return NULL;

  JsonObject *result = json_object_new ();

  json_object_set_array_member (result, "project", changes);
  json_object_set_array_member (result, "disk", json_array_new ());
  return vmctl_object_result (result);
}

static JsonNode *
restore (VmctlClient *client, const char *session, const char *verb, const char *const *paths,
         VmctlRestoreFlags flags, GCancellable *cancellable, GError **error)
{
  g_autoptr (JsonObject) record = vmctl_session_find (client->store, session, error);
  VmctlUndo undo = { verb, paths, (flags & VMCTL_RESTORE_FORCE) != 0,
                     (flags & VMCTL_RESTORE_DRY_RUN) != 0 };

  return record != NULL ? vmctl_object_result (
             vmctl_session_restore (client->store, record, &undo, cancellable, error))
                        : NULL;
}

JsonNode *
vmctl_client_undo (VmctlClient *client, const char *session, const char *const *paths,
                   VmctlRestoreFlags flags, GCancellable *cancellable, GError **error)
{
  return restore (client, session, "undo", paths, flags, cancellable, error);
}

JsonNode *
vmctl_client_redo (VmctlClient *client, const char *session, const char *const *paths,
                   VmctlRestoreFlags flags, GCancellable *cancellable, GError **error)
{
  return restore (client, session, "redo", paths, flags, cancellable, error);
}

JsonNode *
vmctl_client_apply (VmctlClient *client, const char *session, const char *const *paths,
                    VmctlRestoreFlags flags, GCancellable *cancellable, GError **error)
{
  return restore (client, session, "apply", paths, flags, cancellable, error);
}
