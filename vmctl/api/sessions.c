/* VmctlClient's calls about sessions. */
#include "api/objects-private.h"
#include "base/error.h"
#include "base/json.h"
#include "history/masking.h"
#include "history/prune.h"
#include "history/record.h"
#include "history/stored.h"
#include "project/planner.h"
#include "session/copy.h"
#include "session/credentials.h"
#include "session/launch.h"

VmctlProcess *
vmctl_client_start (VmctlClient *client, VmctlOptions *options, GCancellable *cancellable,
                    GError **error)
{
  return vmctl_process_wrap (client,
                             vmctl_launch (client->store, &options->request, cancellable, error));
}

JsonNode *
vmctl_client_plan (VmctlClient *client, VmctlOptions *options, GError **error)
{
  g_autoptr (VmctlDefinition) plan = vmctl_plan_session (client->store, &options->request, error);

  g_autoptr (JsonObject) folders =
      plan != NULL ? vmctl_share_plan (client->store, plan->settings, error) : NULL;

  if (folders == NULL)
    return NULL;

  vmctl_credentials_hide (plan->settings);

  g_autoptr (JsonObject) settings = vmctl_settings_describe (plan->settings);
  JsonObject *result = json_object_new ();
  JsonObject *agent = vmctl_json_new ("value", plan->name);

  const char *chosen_in = vmctl_settings_source (plan->settings, "agent");

  json_object_set_string_member (agent, "source",
                                 options->request.agent != NULL ? "command line"
                                 : chosen_in != NULL            ? chosen_in
                                                                : VMCTL_SOURCE_DEFAULT);
  json_object_remove_member (settings, "agent");
  json_object_set_object_member (result, "agent", agent);
  json_object_remove_member (settings, "description");
  vmctl_json_update (result, settings);
  return vmctl_object_result (result);
}

VmctlProcess *
vmctl_client_exec (VmctlClient *client, const char *session, VmctlOptions *options,
                   GCancellable *cancellable, GError **error)
{
  g_autoptr (JsonObject) record = vmctl_session_find (client->store, session, error);

  return record != NULL ? vmctl_process_wrap (
             client,
             vmctl_link_exec (client->store, record, &options->request, FALSE, cancellable, error))
                        : NULL;
}

VmctlProcess *
vmctl_client_attach (VmctlClient *client, const char *session, guint rows, guint columns,
                     GCancellable *cancellable, GError **error)
{
  g_autoptr (JsonObject) record = vmctl_session_find (client->store, session, error);

  return record != NULL ? vmctl_process_wrap (
             client, vmctl_link_attach (client->store, record, rows, columns, cancellable, error))
                        : NULL;
}

gboolean
vmctl_client_copy_in (VmctlClient *client, const char *session, const char *host_path,
                      const char *guest_path, GCancellable *cancellable, GError **error)
{
  g_autoptr (JsonObject) record = vmctl_session_find (client->store, session, error);

  return record != NULL
         && vmctl_copy_in (client->store, record, host_path, guest_path, cancellable, error);
}

gboolean
vmctl_client_copy_out (VmctlClient *client, const char *session, const char *guest_path,
                       const char *host_path, GCancellable *cancellable, GError **error)
{
  g_autoptr (VmctlEvidence) evidence =
      vmctl_evidence_open (client->store, session, cancellable, error);

  return evidence != NULL && vmctl_copy_out (evidence, guest_path, host_path, cancellable, error);
}

/* A mistake in the user's output.yaml must not keep them from listing or stopping a session. */
static VmctlMask *
load_mask (VmctlClient *client)
{
  g_autoptr (GError) failure = NULL;
  VmctlMask *mask = vmctl_mask_load (client->store, &failure);

  if (mask == NULL)
    vmctl_notice (&client->store->progress, "commands and prompts are left out: %s",
                  failure->message);
  return mask;
}

static JsonObject *
describe (VmctlClient *client, VmctlMask *mask, JsonObject *record)
{
  JsonObject *session = vmctl_session_describe (client->store, record);

  if (mask != NULL)
    {
      vmctl_masking_choose_session (mask, client->store, record);
      vmctl_masking_apply_to_record (mask, session);
      return session;
    }
  json_object_set_null_member (session, "command");
  json_object_set_null_member (session, "prompt");
  return session;
}

static JsonNode *
describe_one (VmctlClient *client, JsonObject *record)
{
  g_autoptr (VmctlMask) mask = load_mask (client);

  return vmctl_object_result (describe (client, mask, record));
}

JsonNode *
vmctl_client_list_sessions (VmctlClient *client, GError **error)
{
  g_autoptr (GPtrArray) records = vmctl_session_list (client->store);
  g_autoptr (VmctlMask) mask = load_mask (client);
  JsonArray *list = json_array_new ();

  for (guint i = 0; i < records->len; i++)
    json_array_add_object_element (list, describe (client, mask, records->pdata[i]));
  return vmctl_array_result (list);
}

/* Also describes a damaged session, since what was asked of it has been done. */
static JsonNode *
describe_anew (VmctlClient *client, JsonObject *record, GError **error)
{
  g_autoptr (JsonObject) now =
      vmctl_session_load (client->store, vmctl_json_string (record, "id"), error);

  return now != NULL ? describe_one (client, now) : NULL;
}

static gboolean
check_files (VmctlClient *client, JsonObject *record, GError **error)
{
  g_autofree char *dir = vmctl_session_dir (client->store, vmctl_json_string (record, "id"));

  return vmctl_session_check_files (dir, record, error);
}

JsonNode *
vmctl_client_show_session (VmctlClient *client, const char *session, GError **error)
{
  g_autoptr (JsonObject) record = vmctl_session_find (client->store, session, error);

  return record != NULL && check_files (client, record, error) ? describe_one (client, record)
                                                               : NULL;
}

JsonNode *
vmctl_client_stop_session (VmctlClient *client, const char *session, GCancellable *cancellable,
                           GError **error)
{
  g_autoptr (JsonObject) record = vmctl_session_find (client->store, session, error);

  if (record == NULL || !vmctl_link_stop_session (client->store, record, cancellable, error))
    return NULL;
  return describe_anew (client, record, error);
}

gboolean
vmctl_client_remove_session (VmctlClient *client, const char *session, gboolean force,
                             GCancellable *cancellable, GError **error)
{
  g_autoptr (JsonObject) record = vmctl_session_find_to_change (client->store, session, error);
  gint64 freed = 0;

  if (record == NULL)
    return FALSE;
  if (vmctl_session_is_running (record))
    return vmctl_fail (error, BUSY, "session %s is running\nEnd it first: vmctl session stop %s",
                       vmctl_json_string (record, "name"), vmctl_json_string (record, "name"));

  const char *reason = force ? NULL : vmctl_prune_find_objection (client->store, record);

  /* Whoever means to remove what may be the only way back names it. A newer vmctl's record is not
   * known to be damaged at all. */
  if (!force && (g_str_equal (session, "last") || vmctl_json_bool (record, VMCTL_RECORD_NEWER))
      && !check_files (client, record, error))
    return FALSE;
  if (reason != NULL)
    return vmctl_fail (error, BUSY, "session %s %s\nAdd --force to remove it all the same.",
                       vmctl_json_string (record, "name"), reason);
  if (g_cancellable_set_error_if_cancelled (cancellable, error)
      || !vmctl_session_remove (client->store, vmctl_json_string (record, "id"), error))
    return FALSE;
  vmctl_prune_images (client->store, &freed, NULL);
  return TRUE;
}

JsonNode *
vmctl_client_pin_session (VmctlClient *client, const char *session, gboolean pinned, GError **error)
{
  g_autoptr (JsonObject) record = vmctl_session_find_any (client->store, session, error);
  const char *id = vmctl_json_string (record, "id");

  return record != NULL && vmctl_session_pin (client->store, id, pinned, error)
             ? describe_anew (client, record, error)
             : NULL;
}
