/* VmctlClient's calls that run something and give back its output. */
#include "eval/eval.h"

#include "api/objects-private.h"
#include "eval/capture.h"
#include "history/record.h"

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

  return vmctl_return_value (vmctl_captured, captured, error);
}
