/* VmctlClient's calls that run something and give back its output. */
#include "eval/eval.h"

#include "api/objects-private.h"
#include "eval/capture.h"
#include "history/record.h"

/* The network may be why a command has failed, and the caller sees no summary. The sentences come
 * from the session's description, since that is masked. */
static void
explain_failure (VmctlClient *client, const char *id, VmctlCaptured *captured)
{
  g_autoptr (JsonNode) shown =
      captured->exit_code != 0 ? vmctl_client_show_session (client, id, NULL) : NULL;
  g_autoptr (VmctlRecord) record =
      shown != NULL ? vmctl_record_from_public (json_node_get_object (shown), NULL) : NULL;

  if (record == NULL)
    return;

  g_autofree char *how = g_strdup_printf ("vmctl session allow %s ", record->start.settings.name);

  g_strfreev (captured->network);
  captured->network = vmctl_denials_describe (record->denied, record->failures, how, "");
}

JsonNode *
vmctl_client_eval (VmctlClient *client, const char *language, GBytes *code, VmctlOptions *options,
                   GCancellable *cancellable, GError **error)
{
  g_autoptr (VmctlOptions) given = options != NULL ? g_object_ref (options) : vmctl_options_new ();

  return vmctl_return_value (
      vmctl_captured,
      vmctl_eval (client->store, &given->request, language, code, cancellable, error), error);
}

JsonNode *
vmctl_client_list_languages (VmctlClient *client, GError **error)
{
  g_autoptr (GPtrArray) languages = vmctl_eval_load_languages (client->store, error);

  return vmctl_return_object (languages != NULL ? vmctl_languages_to_public (languages) : NULL,
                              error);
}

JsonNode *
vmctl_client_capture (VmctlClient *client, const char *session, VmctlOptions *options,
                      GBytes *input, GCancellable *cancellable, GError **error)
{
  g_autoptr (VmctlRecord) record = vmctl_session_find (client->store, session, error);
  VmctlCaptured *captured =
      record != NULL
          ? vmctl_capture_exec (client->store, record, &options->request, input, cancellable, error)
          : NULL;

  if (captured != NULL)
    explain_failure (client, record->start.id, captured);
  return vmctl_return_value (vmctl_captured, captured, error);
}
