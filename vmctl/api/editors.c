/* VmctlClient's calls for editors. */
#include "acp/serve.h"
#include "api/objects-private.h"
#include "ssh/config.h"
#include "ssh/login.h"

char *
vmctl_client_get_ssh_config (VmctlClient *client, const char *program, GError **error)
{
  return vmctl_ssh_config_make (client->store, program, error);
}

VmctlProcess *
vmctl_client_open_ssh (VmctlClient *client, const char *host, GCancellable *cancellable,
                       GError **error)
{
  return vmctl_return_process (client, vmctl_ssh_open (client->store, host, cancellable, error),
                               error);
}

JsonNode *
vmctl_client_serve_acp (VmctlClient *client, VmctlOptions *options, int input, int output,
                        GCancellable *cancellable, GError **error)
{
  g_autoptr (JsonArray) sessions =
      vmctl_acp_serve (client->store, &options->request, input, output, cancellable, error);

  return vmctl_return (sessions != NULL, error)
             ? json_node_init_array (json_node_alloc (), sessions)
             : NULL;
}
