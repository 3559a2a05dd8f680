/* VmctlClient's calls about keys and logins. */
#include "api/objects-private.h"

#include "agent/secrets.h"
#include "base/text.h"
#include "keep/kept.h"

JsonNode *
vmctl_client_set_secret (VmctlClient *client, const char *name, const char *value,
                         gboolean use_keyring, GCancellable *cancellable, GError **error)
{
  return vmctl_object_result (
      vmctl_secrets_set (client->store, name, value, use_keyring, cancellable, error));
}

JsonNode *
vmctl_client_list_secrets (VmctlClient *client, GError **error)
{
  return vmctl_array_result (vmctl_secrets_list (client->store, error));
}

gboolean
vmctl_client_remove_secret (VmctlClient *client, const char *name, GCancellable *cancellable,
                            GError **error)
{
  return vmctl_secrets_remove (client->store, name, cancellable, error);
}

/* Conversations outlast a removed agent, and can still be cleared by its name. */
JsonNode *
vmctl_client_logout_agent (VmctlClient *client, const char *name, gboolean conversations,
                           GError **error)
{
  if (!vmctl_check_name ("agent", name, error))
    return NULL;

  g_autofree char *known = vmctl_kept_exists (client->store, name)
                               ? g_strdup (name)
                               : vmctl_store_find_file (client->store, "agent", name, error);

  return known != NULL
             ? vmctl_object_result (vmctl_kept_forget (client->store, name, conversations, error))
             : NULL;
}
