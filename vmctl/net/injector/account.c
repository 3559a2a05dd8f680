/* The agent's login, as one session may use it. */
#include "net/gateway.h"
#include "net/injector/injector.h"

Account *
account_new (VmctlAccount *given)
{
  Account account = { given, .endpoints = g_array_new (FALSE, FALSE, sizeof (VmctlRule)),
                      .id = g_strdup (given->id), .generation = given->generation };
  VmctlRule endpoint;

  vmctl_endpoint_parse (given->url, &account.token_endpoint, NULL);
  for (GStrv text = given->allow; *text != NULL; text++)
    if (vmctl_endpoint_parse (*text, &endpoint, NULL))
      g_array_append_val (account.endpoints, endpoint);
  return g_memdup2 (&account, sizeof account);
}

static gboolean
is_for (const VmctlRule *endpoint, const Call *call)
{
  return call->tls
         && vmctl_endpoint_matches (endpoint, call->asked->method, call->route->host,
                                    call->route->port, call->path);
}

gboolean
account_is_grant (const Account *account, const Call *call)
{
  return account != NULL && is_for (&account->token_endpoint, call);
}

gboolean
account_covers (const Account *account, const Call *call)
{
  for (guint i = 0; i < account->endpoints->len; i++)
    if (is_for (&g_array_index (account->endpoints, VmctlRule, i), call))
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
