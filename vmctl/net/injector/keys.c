/* Puts keys into a request, and decides by the credentials that it carries whether it may go on. */
#include "net/endpoint.h"
#include "net/injector/finder.h"
#include "net/injector/injector.h"

/* What is known of a request while it is looked through. */
typedef struct
{
  Call *call;
  Route *route;
  GPtrArray *secrets;   /* The route's, and the login's tokens. */
  GPtrArray *stand_ins; /* Those that count as the session's own. Ends with NULL. */
  const char *owner;    /* The secret that earned one of the request's cookies or tokens. */
  gint64 generation;    /* Of the login. */
  gboolean has_login;
  gboolean has_lost_login; /* The request has a stand-in for a login that is gone. */
} Check;

/* Whether one of @rules, each a whole host or an endpoint, is for @call. */
static gboolean
is_among (const Call *call, GStrv rules)
{
  const Route *route = call->route;
  VmctlRule rule;

  for (; rules != NULL && *rules != NULL && vmctl_rule_parse (*rules, &rule, NULL); rules++)
    {
      g_autofree char *host = vmctl_rule_host (&rule);

      rule.port = rule.port != 0 ? rule.port : VMCTL_HTTPS_PORT;
      if (!vmctl_rule_is_for_requests (&rule)
              ? g_str_equal (host, route->host) && (rule.port == route->port || !call->tls)
              : call->tls && !field_has_rerouting (call->asked->fields)
                    && vmctl_endpoint_matches (&rule, call->asked->method, route->host, route->port,
                                               call->path))
        return TRUE;
    }
  return FALSE;
}

gboolean
keys_is_for (const VmctlSecret *secret, const Call *call)
{
  return secret->rules == NULL || *secret->rules == NULL || is_among (call, secret->rules);
}

gboolean
keys_is_declined (const Call *call)
{
  VMCTL_FOREACH (VmctlSecret, secret, call->route->secrets)
    if (is_among (call, secret->declined))
      return TRUE;
  return FALSE;
}

static void
gather_secrets (Check *check)
{
  const Injector *injector = check->route->injector;
  gboolean is_private = check->call->tls || g_str_equal (check->route->host, VMCTL_HOST_LOOPBACK);
  g_autoptr (VmctlLogin) login = account_load (injector->account);

  if (is_private)
    VMCTL_FOREACH (VmctlSecret, secret, check->route->secrets)
      {
        VmctlSecret *own = vmctl_secret_copy (secret);

        if (!keys_is_for (secret, check->call))
          own->use = VMCTL_SECRET_FOR_NONE;
        g_ptr_array_add (check->secrets, own);
      }
  check->generation = login != NULL ? login->generation : -1;
  if (login != NULL)
    account_add_secrets (login, account_covers (injector->account, check->call), check->secrets);
  VMCTL_FOREACH (VmctlSecret, secret, check->secrets)
    g_ptr_array_add (check->stand_ins, (gpointer) secret->stand_in);
  /* A stand-in that is meant for another host opens no account here. */
  if (injector->key_policy != VMCTL_KEYS_OWN_ONLY)
    VMCTL_FOREACH (VmctlSecret, secret, injector->secrets)
      g_ptr_array_add (check->stand_ins, (gpointer) secret->stand_in);
}

/* Cuts each stand-in of the login in @value down to its mark, which no refresh changes. */
static char *
shorten_stand_ins (Check *check, const char *value)
{
  const Account *account = check->route->injector->account;
  g_autofree char *ending =
      account != NULL && account->id != NULL ? vmctl_login_find_mark (value) : NULL;
  const char *mark = ending != NULL ? strstr (value, ending) : NULL;
  const char *start = mark;
  const VmctlSecret *found = NULL;

  VMCTL_FOREACH (VmctlSecret, secret, check->secrets)
    if (g_strcmp0 (secret->stand_in, ending) == 0)
      found = secret;
  check->has_lost_login |= mark != NULL && found == NULL;
  if (found == NULL)
    return g_strdup (value);
  check->has_login = TRUE;
  check->call->overreaches |= found->use == VMCTL_SECRET_FOR_NONE;
  while (start > value && (g_ascii_isalnum (start[-1]) || strchr ("_.-", start[-1]) != NULL))
    start--;
  return g_strdup_printf ("%.*s%s", (int) (start - value), value, mark);
}

static gboolean
was_issued (Check *check, IssuedKind kind, const char *value)
{
  const Injector *injector = check->route->injector;

  VMCTL_FOREACH (VmctlSecret, secret, check->secrets)
    if (injector->key_policy != VMCTL_KEYS_OWN_ONLY && secret->use != VMCTL_SECRET_FOR_NONE
        && issued_has (injector->issued, secret->name, kind, value))
      {
        if (kind != ISSUED_LINK_TOKEN)
          check->owner = secret->name;
        return TRUE;
      }
  return FALSE;
}

static gboolean
is_stand_in (const Check *check, const char *text)
{
  return credential_is_stand_in (text, (const char *const *) check->stand_ins->pdata);
}

/* The cookies of @header that may go on, or NULL if there are none. */
static char *
filter_cookies (Check *check, const char *header)
{
  VmctlKeyPolicy policy = check->route->injector->key_policy;
  g_auto (GStrv) pairs = g_strsplit (header, ";", -1);
  GString *kept = g_string_new (NULL);

  for (GStrv pair = pairs; policy != VMCTL_KEYS_OWN_ONLY && *pair != NULL; pair++)
    {
      char *value = strchr (g_strstrip (*pair), '=');

      if (was_issued (check, ISSUED_COOKIE, *pair) || policy == VMCTL_KEYS_ANY
          || check->route->has_guest_login || (value != NULL && is_stand_in (check, value + 1)))
        g_string_append_printf (kept, "%s%s", kept->len > 0 ? "; " : "", *pair);
    }
  return g_string_free (kept, kept->len == 0);
}

/* Gives the headers that may go on, and finds the credentials in them. */
static SoupMessageHeaders *
filter_headers (Check *check, GPtrArray *credentials)
{
  SoupMessageHeaders *headers = http_fields_new ();
  SoupMessageHeadersIter iter;
  const char *name = NULL;
  const char *value = NULL;

  soup_message_headers_iter_init (&iter, check->call->asked->fields);
  while (soup_message_headers_iter_next (&iter, &name, &value))
    {
      g_autofree char *kept = g_ascii_strcasecmp (name, "cookie") == 0
                                  ? filter_cookies (check, value)
                                  : shorten_stand_ins (check, value);

      if (kept == NULL)
        continue;
      credentials_find_in_header (credentials, name, kept);
      soup_message_headers_append (headers, name, kept);
    }
  return headers;
}

static gboolean
is_own (Check *check, const VmctlCredential *credential)
{
  /* The stand-in of a login that is gone is refused, but is nobody else's. */
  g_autofree char *lost = check->has_lost_login ? vmctl_login_find_mark (credential->text) : NULL;

  return lost != NULL || is_stand_in (check, credential->text)
         || was_issued (check, ISSUED_TOKEN, credential->token)
         || (vmctl_method_only_reads (check->call->asked->method)
             && was_issued (check, ISSUED_LINK_TOKEN, credential->token));
}

static void
find_foreign (Check *check, const GPtrArray *credentials)
{
  if (check->route->has_guest_login && check->route->injector->key_policy != VMCTL_KEYS_OWN_ONLY)
    return;
  VMCTL_FOREACH (VmctlCredential, credential, credentials)
    if (check->call->foreign == NULL && !is_own (check, credential))
      check->call->foreign = g_strdup (credential->place);
}

static char *
find_objection (const Check *check)
{
  const Call *call = check->call;
  const Injector *injector = check->route->injector;

  if (injector->key_policy == VMCTL_KEYS_OWN_ONLY
      && (call->foreign != NULL || *swap_get_used (call->swap) == NULL))
    return g_strdup ("this session sends only requests that have its own key, and no other");
  if (call->foreign != NULL && injector->key_policy != VMCTL_KEYS_ANY)
    return g_strdup_printf ("%s holds a credential that is not this session's own. Give a key with "
                            "--secret, or allow any with --foreign-keys allow.",
                            call->foreign);
  if (check->has_lost_login)
    return g_strdup ("this session's login has been forgotten or replaced. Start a new session.");
  return call->overreaches ? g_strdup_printf ("%s's login is not for this request. The "
                                              "definition's 'login-allow' lists what it is for.",
                                              injector->account->given->agent)
                           : NULL;
}

/* A secret that is only for reading earns no token, since that token could be good for writing. */
static void
open_receipt (Check *check)
{
  Call *call = check->call;

  VMCTL_FOREACH (VmctlSecret, secret, check->secrets)
    if (secret->use != VMCTL_SECRET_FOR_READING
        && g_strv_contains (swap_get_used (call->swap), secret->name))
      check->owner = secret->name;
  if (check->owner == NULL || call->foreign != NULL)
    return;
  call->receipt =
      receipt_new (check->route->injector->issued, check->owner, call->path, call->query);
  soup_message_headers_foreach (call->asked->fields, receipt_note_header, call->receipt);
}

char *
keys_apply (Call *call)
{
  g_autoptr (GPtrArray) secrets = vmctl_list_new (&vmctl_secret_type);
  g_autoptr (GPtrArray) stand_ins = g_ptr_array_new_null_terminated (1, NULL, TRUE);
  g_autoptr (GPtrArray) credentials = vmctl_list_new (&vmctl_credential_type);
  Check check = { call, call->route, secrets, stand_ins };

  /* A host that is inspected only for its rules gets whatever credentials the guest has. */
  if (!call->route->is_watched)
    {
      call->swap = swap_new (secrets, call->asked->method);
      fields_pass_request (call, call->asked->fields);
      return NULL;
    }
  gather_secrets (&check);

  g_autoptr (SoupMessageHeaders) headers = filter_headers (&check, credentials);

  credentials_find_in_query (credentials, call->query);
  find_foreign (&check, credentials);
  call->overreaches |= check.has_login && field_has_rerouting (headers);
  call->swap = swap_new (secrets, call->asked->method);
  if (g_str_equal (call->asked->method, SOUP_METHOD_POST))
    swap_note_post (call->swap, call->message->target);
  fields_pass_request (call, headers);
  call->generation = check.has_login ? check.generation : -1;
  open_receipt (&check);
  return find_objection (&check);
}
