/* The agent's login, as one session may use it. */
#include "base/json.h"
#include "net/gateway.h"
#include "net/injector/injector.h"

Account *
account_new (JsonObject *description)
{
  Account *account = g_new0 (Account, 1);
  g_auto (GStrv) allowed = vmctl_json_dup_strv (description, "allow");
  g_autofree char *url = vmctl_json_dup_bytes (description, "url");

  account->agent = vmctl_json_dup_bytes (description, "agent");
  account->token_endpoint = vmctl_endpoint_parse (url, NULL);
  account->endpoints = g_ptr_array_new ();
  for (GStrv text = allowed; *text != NULL; text++)
    g_ptr_array_add (account->endpoints, vmctl_endpoint_parse (*text, NULL));
  account->signs_in = vmctl_json_bool (description, "signs_in");
  account->id = vmctl_json_dup_bytes (description, "id");
  account->generation = vmctl_json_int (description, "generation");
  return account;
}

static gboolean
is_for (const VmctlEndpoint *endpoint, SoupServerMessage *request)
{
  const Peer *peer = peer_of (request);

  return peer->tls
         && vmctl_endpoint_matches (endpoint, soup_server_message_get_method (request),
                                    peer->route->host, peer->route->port,
                                    g_uri_get_path (soup_server_message_get_uri (request)));
}

gboolean
account_is_grant (const Account *account, SoupServerMessage *request)
{
  return account != NULL && is_for (account->token_endpoint, request);
}

gboolean
account_covers (const Account *account, SoupServerMessage *request)
{
  for (guint i = 0; i < account->endpoints->len; i++)
    if (is_for (account->endpoints->pdata[i], request))
      return TRUE;
  return FALSE;
}

/* Anew for each request, since any session may have refreshed it. */
VmctlOldLogin *
account_load (const Account *account)
{
  g_autoptr (VmctlOldLogin) login =
      account != NULL && account->id != NULL ? vmctl_login_load (VMCTL_INJECTOR_LOGIN, NULL) : NULL;

  return login != NULL && g_str_equal (login->id, account->id) ? g_steal_pointer (&login) : NULL;
}

/* A server may end a token early. The guest's next refresh must then be a real one, even if it has
 * not heard of that token yet. */
void
account_note_status (Account *account, const Call *call, guint status)
{
  if (account != NULL && status == SOUP_STATUS_UNAUTHORIZED)
    account->generation = MAX (account->generation, call->generation);
}

void
account_add_secrets (const VmctlOldLogin *login, gboolean for_use, GPtrArray *secrets)
{
  GHashTableIter iter;
  gpointer name = NULL;
  gpointer token = NULL;

  g_hash_table_iter_init (&iter, login->tokens);
  while (g_hash_table_iter_next (&iter, &name, &token))
    {
      g_autofree char *mark = vmctl_login_mark (login, name);

      secrets_add (secrets, LOGIN_NAME, token, mark,
                   for_use && vmctl_login_is_bearer (name) ? SECRET_FOR_CREDENTIALS
                                                           : SECRET_FOR_NONE);
    }
}
