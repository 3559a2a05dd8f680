/* VmctlClient's calls about sessions. */
#include "api/objects-private.h"
#include "base/fd.h"
#include "evidence/risk-files.h"
#include "history/findings.h"
#include "history/masking.h"
#include "history/prune.h"
#include "history/record.h"
#include "history/search.h"
#include "history/stored.h"
#include "session/copy.h"
#include "session/dry-run.h"
#include "session/launch.h"

/* How long a description waits for running sessions to store their news. */
#define SYNC_SECONDS 2

VmctlProcess *
vmctl_client_start (VmctlClient *client, VmctlOptions *options, GCancellable *cancellable,
                    GError **error)
{
  return vmctl_return_process (
      client, vmctl_launch (client->store, &options->request, cancellable, error), error);
}

JsonNode *
vmctl_client_plan (VmctlClient *client, VmctlOptions *options, GError **error)
{
  return vmctl_return_object (vmctl_dry_run (client->store, &options->request, error), error);
}

VmctlProcess *
vmctl_client_exec (VmctlClient *client, const char *session, VmctlOptions *options,
                   GCancellable *cancellable, GError **error)
{
  g_autoptr (VmctlRecord) record = vmctl_session_find (client->store, session, error);
  VmctlLink *link = record != NULL ? vmctl_link_exec (client->store, record, &options->request,
                                                      FALSE, cancellable, error)
                                   : NULL;

  return vmctl_return_process (client, link, error);
}

VmctlProcess *
vmctl_client_attach (VmctlClient *client, const char *session, guint rows, guint columns,
                     GCancellable *cancellable, GError **error)
{
  g_autoptr (VmctlRecord) record = vmctl_session_find (client->store, session, error);
  VmctlLink *link =
      record != NULL ? vmctl_link_attach (client->store, record, rows, columns, cancellable, error)
                     : NULL;

  return vmctl_return_process (client, link, error);
}

gboolean
vmctl_client_copy_in (VmctlClient *client, const char *session, const char *host_path,
                      const char *guest_path, GCancellable *cancellable, GError **error)
{
  g_autoptr (VmctlRecord) record = vmctl_session_find (client->store, session, error);

  return vmctl_return (
      record != NULL
          && vmctl_copy_in (client->store, record, host_path, guest_path, cancellable, error),
      error);
}

gboolean
vmctl_client_copy_out (VmctlClient *client, const char *session, const char *guest_path,
                       const char *host_path, GCancellable *cancellable, GError **error)
{
  g_autoptr (VmctlEvidence) evidence =
      vmctl_evidence_open (client->store, session, cancellable, error);

  return vmctl_return (evidence != NULL
                           && vmctl_copy_out (evidence, guest_path, host_path, cancellable, error),
                       error);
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

/* With no @mask, the texts that may hold a secret are null. */
static JsonObject *
describe (VmctlClient *client, VmctlMask *mask, const VmctlRecord *record)
{
  g_autoptr (VmctlRecord) shown = vmctl_session_describe (client->store, record);

  if (mask != NULL)
    {
      vmctl_masking_choose_session (mask, client->store, record);
      vmctl_mask_value (mask, &vmctl_record_type, shown);
    }

  JsonObject *session = vmctl_record_to_public (shown);

  if (mask == NULL)
    {
      json_object_set_null_member (session, "command");
      json_object_set_null_member (session, "prompt");
      json_object_set_null_member (session, "verdict");
    }
  return session;
}

/* @record is NULL if the call has failed. */
static JsonNode *
return_session (VmctlClient *client, const VmctlRecord *record, GError **error)
{
  if (record == NULL)
    return vmctl_return_object (NULL, error);

  g_autoptr (VmctlMask) mask = load_mask (client);
  g_autofree char *rules = vmctl_session_has_file (record->dir, VMCTL_SESSION_FINDINGS)
                               ? vmctl_risks_digest (client->store, NULL)
                               : NULL;
  g_autoptr (VmctlFindings) findings = vmctl_findings_load (record, rules, FALSE);
  VmctlRecord judged = *record;

  judged.verdict = findings != NULL ? findings->kept->verdict : NULL;
  return vmctl_return_object (describe (client, mask, &judged), error);
}

/* The same, as the session is now. Damage is no error here, since the call has done its work. */
static JsonNode *
return_session_anew (VmctlClient *client, const VmctlRecord *record, GError **error)
{
  g_autoptr (VmctlRecord) now =
      record != NULL ? vmctl_session_load (client->store, record->start.id, error) : NULL;

  return return_session (client, now, error);
}

/* A running session's record with all that has happened up to now; else NULL. */
static VmctlRecord *
load_latest (VmctlClient *client, const VmctlRecord *record, gint64 deadline)
{
  return record->state == VMCTL_SESSION_RUNNING && vmctl_link_sync (client->store, record, deadline)
             ? vmctl_session_load (client->store, record->start.id, NULL)
             : NULL;
}

static JsonNode *
describe_each (VmctlClient *client, const GPtrArray *records)
{
  g_autoptr (VmctlMask) mask = load_mask (client);
  g_autoptr (JsonArray) list = json_array_new ();
  gint64 deadline = vmctl_deadline (SYNC_SECONDS);

  VMCTL_FOREACH (VmctlRecord, record, records)
    {
      g_autoptr (VmctlRecord) latest = load_latest (client, record, deadline);

      json_array_add_object_element (list,
                                     describe (client, mask, latest != NULL ? latest : record));
    }
  return json_node_init_array (json_node_alloc (), list);
}

JsonNode *
vmctl_client_list_sessions (VmctlClient *client, GError **error)
{
  g_autoptr (GPtrArray) records = vmctl_session_list (client->store);

  return describe_each (client, records);
}

JsonNode *
vmctl_client_search_sessions (VmctlClient *client, gboolean running, const char *agent,
                              const char *since, const char *flag, const char *host,
                              const char *file, GCancellable *cancellable, GError **error)
{
  g_autoptr (GPtrArray) records = vmctl_session_search (
      client->store, &(VmctlSessionFilter){ running, agent, since, flag, host, file }, cancellable,
      error);

  return records != NULL ? describe_each (client, records) : vmctl_return_object (NULL, error);
}

JsonNode *
vmctl_client_show_session (VmctlClient *client, const char *session, GError **error)
{
  g_autoptr (VmctlRecord) record = vmctl_session_find (client->store, session, error);

  if (record == NULL || !vmctl_session_check_files (record, error))
    return return_session (client, NULL, error);

  g_autoptr (VmctlRecord) latest = load_latest (client, record, vmctl_deadline (SYNC_SECONDS));

  return return_session (client, latest != NULL ? latest : record, error);
}

JsonNode *
vmctl_client_stop_session (VmctlClient *client, const char *session, GCancellable *cancellable,
                           GError **error)
{
  g_autoptr (VmctlRecord) record = vmctl_session_find (client->store, session, error);
  gboolean stopped =
      record != NULL && vmctl_link_stop_session (client->store, record, cancellable, error);

  return return_session_anew (client, stopped ? record : NULL, error);
}

static gboolean
check_removable (const VmctlRecord *record, const char *reference, gboolean force, GError **error)
{
  const char *name = record->start.settings.name;

  if (record->state == VMCTL_SESSION_RUNNING)
    return vmctl_fail (error, BUSY, "session %s is running\nEnd it first: vmctl session stop %s",
                       name, name);
  if (force)
    return TRUE;

  /* A damaged session may hold the only way back, so the user must name it to remove it. A record
   * from a newer vmctl only looks damaged, and needs --force even by name. */
  if ((g_str_equal (reference, "last") || record->newer)
      && !vmctl_session_check_files (record, error))
    return FALSE;

  const char *objection = vmctl_prune_find_objection (record);

  return objection == NULL
         || vmctl_fail (error, BUSY, "session %s %s\nAdd --force to remove it all the same.", name,
                        objection);
}

gboolean
vmctl_client_remove_session (VmctlClient *client, const char *session, gboolean force,
                             GCancellable *cancellable, GError **error)
{
  g_autoptr (VmctlRecord) record = vmctl_session_find_to_change (client->store, session, error);
  gint64 freed = 0;

  if (record == NULL || !check_removable (record, session, force, error)
      || g_cancellable_set_error_if_cancelled (cancellable, error)
      || !vmctl_session_remove (client->store, record->start.id, error))
    return vmctl_return (FALSE, error);
  vmctl_prune_images (client->store, &freed, NULL);
  return TRUE;
}

JsonNode *
vmctl_client_pin_session (VmctlClient *client, const char *session, gboolean pinned, GError **error)
{
  g_autoptr (VmctlRecord) record = vmctl_session_find_any (client->store, session, error);
  gboolean done =
      record != NULL && vmctl_session_pin (client->store, record->start.id, pinned, error);

  return return_session_anew (client, done ? record : NULL, error);
}
