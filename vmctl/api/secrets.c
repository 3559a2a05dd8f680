/* VmctlClient's calls about keys, logins and memory. */
#include "api/objects-private.h"

#include "agent/secrets.h"
#include "base/text.h"
#include "history/memory.h"
#include "keep/kept.h"
#include "session/login.h"

JsonNode *
vmctl_client_set_secret (VmctlClient *client, const char *name, const char *value,
                         gboolean use_keyring, GCancellable *cancellable, GError **error)
{
  return vmctl_return_value (
      vmctl_secret_entry,
      vmctl_secrets_set (client->store, name, value, use_keyring, cancellable, error), error);
}

JsonNode *
vmctl_client_list_secrets (VmctlClient *client, GError **error)
{
  return vmctl_return_list (&vmctl_secret_entry_type, vmctl_secrets_list (client->store, error),
                            error);
}

gboolean
vmctl_client_remove_secret (VmctlClient *client, const char *name, GCancellable *cancellable,
                            GError **error)
{
  return vmctl_return (vmctl_secrets_remove (client->store, name, cancellable, error), error);
}

/* Conversations outlast a removed agent, and can still be cleared by its name. */
JsonNode *
vmctl_client_logout_agent (VmctlClient *client, const char *name, gboolean conversations,
                           GError **error)
{
  if (!vmctl_check_name ("agent", name, error))
    return NULL;

  g_autofree char *known =
      vmctl_kept_exists (client->store, name) || vmctl_memory_exists (client->store, name)
          ? g_strdup (name)
          : vmctl_store_find_file (client->store, "agent", name, error);
  VmctlLogout *logout =
      known != NULL ? vmctl_kept_forget (client->store, name, conversations, error) : NULL;

  if (logout != NULL && conversations
      && !vmctl_memory_forget_all (client->store, name, &logout->conversations, error))
    g_clear_pointer (&logout, vmctl_logout_free);
  return vmctl_return_value (vmctl_logout, logout, error);
}

static JsonNode *
read_memory (VmctlClient *client, const VmctlRequest *request, gboolean clears, GError **error)
{
  const char *project = vmctl_request_find_option (request, "project");
  VmctlMemory *memory = vmctl_memory_read (
      client->store, request->agent != NULL ? request->agent : VMCTL_DEFAULT_AGENT,
      project != NULL ? project : ".", clears, error);

  return vmctl_return_value (vmctl_memory, memory, error);
}

JsonNode *
vmctl_client_show_memory (VmctlClient *client, VmctlOptions *options, GError **error)
{
  return read_memory (client, &options->request, FALSE, error);
}

JsonNode *
vmctl_client_clear_memory (VmctlClient *client, VmctlOptions *options, GError **error)
{
  return read_memory (client, &options->request, TRUE, error);
}

JsonNode *
vmctl_client_show_login (VmctlClient *client, VmctlOptions *options, GError **error)
{
  return vmctl_return_value (vmctl_login_status,
                             vmctl_session_login_describe (client->store, &options->request, error),
                             error);
}

VmctlProcess *
vmctl_client_login_agent (VmctlClient *client, VmctlOptions *options, GCancellable *cancellable,
                          GError **error)
{
  const VmctlRequest *given = &options->request;
  g_autoptr (VmctlOptions) sign_in = vmctl_options_new ();

  if (!vmctl_session_login_request_sign_in (client->store, given, &sign_in->request, error))
    return vmctl_return_process (client, NULL, error);
  if (given->terminal)
    vmctl_options_set_terminal (sign_in, given->rows, given->columns);
  sign_in->request.merge_stderr = given->merge_stderr;
  return vmctl_client_start (client, sign_in, cancellable, error);
}
