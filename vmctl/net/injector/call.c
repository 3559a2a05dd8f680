/* Decides whether a request may go on, by the credentials that it carries. */
#include "base/json.h"
#include "net/injector/credentials.h"
#include "net/injector/injector.h"
#include "net/rule.h"

#define LOGGED_PATH 512
/* With these, some servers would take a request for another than the one that was checked. */
#define REROUTING_HEADERS "^x[-_](http[-_]method|method|original|rewrite|forwarded)"

/* What is known of a request while it is looked through. */
typedef struct
{
  Call *call;
  Route *route;
  GPtrArray *secrets;   /* The route's, and the login's tokens. */
  GPtrArray *stand_ins; /* Those that count as the session's own. Ends with NULL. */
  const char *owner;    /* The secret that earned a cookie or token that it carries. */
  gint64 generation;    /* Of the login. */
  gboolean has_login;
  gboolean has_lost_login; /* It has a stand-in for a login that is gone. */
} Check;

void
call_free (Call *call)
{
  g_clear_pointer (&call->swap, swap_unref);
  g_clear_object (&call->message);
  g_clear_pointer (&call->receipt, receipt_free);
  g_free (call->foreign);
  g_free (call);
}

/* Without the query, which may hold a credential. */
void
call_log (const Call *call, guint status, const char *reason)
{
  g_autofree char *method = g_strndup (soup_server_message_get_method (call->request), LOGGED_PATH);
  g_autofree char *path =
      g_strndup (g_uri_get_path (soup_server_message_get_uri (call->request)), LOGGED_PATH);
  g_autofree char *flag =
      call->foreign != NULL ? g_strconcat ("another credential in ", call->foreign, NULL) : NULL;
  g_autoptr (JsonObject) entry = vmctl_json_new ("method", method);

  vmctl_json_set_bytes (entry, "path", path);
  json_object_set_int_member (entry, "status", status);
  vmctl_json_set_strv (entry, "secrets", swap_get_used (call->swap));
  vmctl_json_set_bytes (entry, "flag", flag);
  vmctl_json_set_bytes (entry, "reason", reason);
  if (call->message == NULL)
    json_object_set_boolean_member (entry, "refused", TRUE);
  if (call->overreaches)
    json_object_set_boolean_member (entry, "beyond_login", TRUE);
  injector_log (call->peer->route, entry);
}

void
call_refuse (const Call *call, guint status, const char *reason)
{
  g_autofree char *shown = swap_scrub_text (call->swap, reason);
  char *text = g_strdup_printf ("vmctl: no response from %s: %s\n", call->peer->route->host, shown);

  call_log (call, status, shown);
  soup_server_message_set_status (call->request, status, NULL);
  soup_server_message_set_response (call->request, "text/plain", SOUP_MEMORY_TAKE, text,
                                    strlen (text));
}

static void
gather_secrets (Check *check)
{
  const Injector *injector = check->route->injector;
  gboolean is_private =
      check->call->peer->tls || g_str_equal (check->route->host, VMCTL_HOST_LOOPBACK);
  g_autoptr (VmctlOldLogin) login = account_load (injector->account);

  for (guint i = 0; is_private && i < check->route->secrets->len; i++)
    {
      const Secret *secret = check->route->secrets->pdata[i];

      secrets_add (check->secrets, secret->name, secret->value, secret->stand_in, secret->use);
    }
  check->generation = login != NULL ? login->generation : -1;
  if (login != NULL)
    account_add_secrets (login, account_covers (injector->account, check->call->request),
                         check->secrets);
  for (guint i = 0; i < check->secrets->len; i++)
    g_ptr_array_add (check->stand_ins, ((Secret *) check->secrets->pdata[i])->stand_in);
  /* A stand-in that is meant for another host opens no account here. */
  if (injector->policy != POLICY_OWN_KEY_ONLY)
    g_ptr_array_extend (check->stand_ins, injector->stand_ins, NULL, NULL);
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
  const Secret *found = NULL;

  for (guint i = 0; mark != NULL && i < check->secrets->len; i++)
    if (g_str_equal (((const Secret *) check->secrets->pdata[i])->stand_in, ending))
      found = check->secrets->pdata[i];
  check->has_lost_login |= mark != NULL && found == NULL;
  if (found == NULL)
    return g_strdup (value);
  check->has_login = TRUE;
  check->call->overreaches |= found->use == SECRET_FOR_NONE;
  while (start > value && (g_ascii_isalnum (start[-1]) || strchr ("_.-", start[-1]) != NULL))
    start--;
  return g_strdup_printf ("%.*s%s", (int) (start - value), value, mark);
}

static gboolean
was_issued (Check *check, IssuedKind kind, const char *value)
{
  const Injector *injector = check->route->injector;

  for (guint i = 0; injector->policy != POLICY_OWN_KEY_ONLY && i < check->secrets->len; i++)
    {
      const Secret *secret = check->secrets->pdata[i];

      if (secret->use != SECRET_FOR_NONE
          && issued_has (injector->issued, secret->name, kind, value))
        {
          if (kind != ISSUED_LINK_TOKEN)
            check->owner = secret->name;
          return TRUE;
        }
    }
  return FALSE;
}

static gboolean
is_stand_in (const Check *check, const Credential *credential)
{
  return credential_is_stand_in (credential, (const char *const *) check->stand_ins->pdata);
}

/* NULL if none is left. */
static char *
filter_cookies (Check *check, const char *header)
{
  Policy policy = check->route->injector->policy;
  g_auto (GStrv) pairs = g_strsplit (header, ";", -1);
  GString *kept = g_string_new (NULL);

  for (GStrv pair = pairs; policy != POLICY_OWN_KEY_ONLY && *pair != NULL; pair++)
    {
      char *value = strchr (g_strstrip (*pair), '=');

      if (was_issued (check, ISSUED_COOKIE, *pair) || policy == POLICY_ALLOW
          || check->route->has_guest_login
          || (value != NULL && is_stand_in (check, &(Credential){ .text = value + 1 })))
        g_string_append_printf (kept, "%s%s", kept->len > 0 ? "; " : "", *pair);
    }
  return g_string_free (kept, kept->len == 0);
}

/* Gives the headers that may go on, and finds the credentials in them. */
static SoupMessageHeaders *
filter_headers (Check *check, GPtrArray *credentials)
{
  SoupMessageHeaders *headers = soup_message_headers_new (SOUP_MESSAGE_HEADERS_REQUEST);
  SoupMessageHeadersIter iter;
  const char *name = NULL;
  const char *value = NULL;

  soup_message_headers_iter_init (&iter,
                                  soup_server_message_get_request_headers (check->call->request));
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
is_own (Check *check, const Credential *credential)
{
  const char *method = soup_server_message_get_method (check->call->request);
  /* The stand-in of a login that is gone is refused, but is nobody else's. */
  g_autofree char *lost = check->has_lost_login ? vmctl_login_find_mark (credential->text) : NULL;

  return lost != NULL || is_stand_in (check, credential)
         || was_issued (check, ISSUED_TOKEN, credential->token)
         || ((method == SOUP_METHOD_GET || method == SOUP_METHOD_HEAD)
             && was_issued (check, ISSUED_LINK_TOKEN, credential->token));
}

static void
find_foreign (Check *check, const GPtrArray *credentials)
{
  if (check->route->has_guest_login && check->route->injector->policy != POLICY_OWN_KEY_ONLY)
    return;
  for (guint i = 0; i < credentials->len && check->call->foreign == NULL; i++)
    if (!is_own (check, credentials->pdata[i]))
      check->call->foreign = g_strdup (((const Credential *) credentials->pdata[i])->place);
}

static void
note_rerouting (const char *name, const char *value, gpointer data)
{
  ((Call *) data)->overreaches |=
      g_regex_match_simple (REROUTING_HEADERS, name, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

static char *
find_objection (const Check *check)
{
  const Call *call = check->call;
  const Injector *injector = check->route->injector;
  g_autofree char *host =
      vmctl_host_normalize (g_uri_get_host (soup_server_message_get_uri (call->request)));
  const char *method = soup_server_message_get_method (call->request);

  if (g_strcmp0 (host, check->route->host) != 0)
    return g_strdup ("the request is for another host");
  /* The first would be a tunnel, and the second an echo. */
  if (method == SOUP_METHOD_CONNECT || method == SOUP_METHOD_TRACE)
    return g_strdup ("that method is not passed on");
  if (injector->policy == POLICY_OWN_KEY_ONLY
      && (call->foreign != NULL || *swap_get_used (call->swap) == NULL))
    return g_strdup ("this session sends only requests that have its own key, and no other");
  if (call->foreign != NULL && injector->policy != POLICY_ALLOW)
    return g_strdup_printf ("%s holds a credential that is not this session's own. Give a key with "
                            "--secret, or allow any with --foreign-keys allow.",
                            call->foreign);
  if (check->has_lost_login)
    return g_strdup ("this session's login has been forgotten or replaced. Start a new session.");
  return call->overreaches ? g_strdup_printf ("%s's login is not for this request. The "
                                              "definition's 'login-allow' lists what it is for.",
                                              injector->account->agent)
                           : NULL;
}

static void
note_header (const char *name, const char *value, gpointer receipt)
{
  receipt_note_header (receipt, name, value);
}

/* What a secret for reading earns could be good for writing. */
static void
open_receipt (Check *check)
{
  Call *call = check->call;
  GUri *uri = soup_server_message_get_uri (call->request);

  for (guint i = 0; i < check->secrets->len; i++)
    {
      const Secret *secret = check->secrets->pdata[i];

      if (secret->use != SECRET_FOR_READING
          && g_strv_contains (swap_get_used (call->swap), secret->name))
        check->owner = secret->name;
    }
  if (check->owner == NULL || call->foreign != NULL)
    return;
  call->receipt = receipt_new (check->route->injector->issued, check->owner, g_uri_get_path (uri),
                               g_uri_get_query (uri));
  soup_message_headers_foreach (soup_server_message_get_request_headers (call->request),
                                note_header, call->receipt);
}

Call *
call_admit (SoupServerMessage *request)
{
  g_autoptr (Call) call = g_memdup2 (&(Call){ request, peer_of (request) }, sizeof (Call));
  g_autoptr (GPtrArray) secrets = secrets_new ();
  g_autoptr (GPtrArray) stand_ins = g_ptr_array_new_null_terminated (1, NULL, TRUE);
  g_autoptr (GPtrArray) credentials = credentials_new ();
  Check check = { call, call->peer->route, secrets, stand_ins };

  soup_message_body_set_accumulate (soup_server_message_get_request_body (request), FALSE);
  gather_secrets (&check);

  g_autoptr (SoupMessageHeaders) headers = filter_headers (&check, credentials);

  credentials_find_in_query (credentials, g_uri_get_query (soup_server_message_get_uri (request)));
  find_foreign (&check, credentials);
  if (check.has_login)
    soup_message_headers_foreach (headers, note_rerouting, call);
  call->swap = swap_new (secrets, soup_server_message_get_method (request));

  g_autoptr (SoupMessage) message = upstream_message (request, headers, call->swap);
  g_autofree char *objection = find_objection (&check);

  if (objection != NULL)
    {
      call_refuse (call, SOUP_STATUS_FORBIDDEN, objection);
      return NULL;
    }
  call->message = g_steal_pointer (&message);
  call->generation = check.has_login ? check.generation : -1;
  open_receipt (&check);
  return g_steal_pointer (&call);
}
