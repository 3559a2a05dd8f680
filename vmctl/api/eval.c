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

  return vmctl_object_result (
      vmctl_eval (client->store, &given->request, language, code, cancellable, error));
}

JsonNode *
vmctl_client_list_languages (VmctlClient *client, GError **error)
{
  return vmctl_object_result (vmctl_eval_load_languages (client->store, error));
}

JsonNode *
vmctl_client_capture (VmctlClient *client, const char *session, VmctlOptions *options,
                      GBytes *input, GCancellable *cancellable, GError **error)
{
  g_autoptr (JsonObject) record = vmctl_session_find (client->store, session, error);

  return record != NULL ? vmctl_object_result (vmctl_capture_exec (
             client->store, record, &options->request, input, cancellable, error))
                        : NULL;
}
