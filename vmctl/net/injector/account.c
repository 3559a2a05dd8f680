/* The agent's login, as one session may use it. */
#include "net/gateway.h"
#include "net/injector/injector.h"

Account *
account_new (VmctlAccount *given)
{
  Account account = { given, vmctl_endpoint_parse (given->url, NULL), g_ptr_array_new (),
                      g_strdup (given->id), given->generation };

  for (GStrv text = given->allow; *text != NULL; text++)
    g_ptr_array_add (account.endpoints, vmctl_endpoint_parse (*text, NULL));
  return g_memdup2 (&account, sizeof account);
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
  VMCTL_FOREACH (VmctlEndpoint, endpoint, account->endpoints)
    if (is_for (endpoint, request))
      return TRUE;
  return FALSE;
}

/* The login is read anew for each request, since any session may have refreshed it. */
VmctlLogin *
account_load (const Account *account)
{
  g_autoptr (VmctlLogin) login =
      account != NULL && account->id != NULL ? vmctl_login_load (VMCTL_INJECTOR_LOGIN, NULL) : NULL;

  return login != NULL && g_str_equal (login->id, account->id) ? g_steal_pointer (&login) : NULL;
}

void
account_add_secrets (const VmctlLogin *login, gboolean for_use, GPtrArray *secrets)
{
  VMCTL_FOREACH (VmctlNamedText, token, login->tokens)
    {
      g_autofree char *mark = vmctl_login_mark (login, token->name);
      VmctlSecretUse use = for_use && vmctl_login_is_bearer (token->name)
                               ? VMCTL_SECRET_FOR_CREDENTIALS
                               : VMCTL_SECRET_FOR_NONE;

      g_ptr_array_add (secrets,
                       vmctl_secret_copy (&(VmctlSecret){ LOGIN_NAME, token->text, mark, use }));
    }
}
