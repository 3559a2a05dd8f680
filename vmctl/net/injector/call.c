/* Decides whether a request may go on, by the credentials that it carries. */
#include "net/injector/finder.h"
#include "net/injector/injector.h"
#include "net/rule.h"

#define LOGGED_PATH 512
/* With these headers, some servers would serve another request than the one that was checked. */
#define REROUTING_HEADERS "^x[-_](http[-_]method|method|original|rewrite|forwarded)"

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

void
call_free (Call *call)
{
  g_clear_pointer (&call->swap, swap_unref);
  g_clear_object (&call->message);
  g_clear_pointer (&call->receipt, receipt_free);
  g_free (call->foreign);
  g_free (call);
}

/* The query is not logged, since it may hold a credential. */
void
call_log (const Call *call, guint status, const char *reason)
{
  g_autofree char *method = g_strndup (soup_server_message_get_method (call->request), LOGGED_PATH);
  g_autofree char *path =
      g_strndup (g_uri_get_path (soup_server_message_get_uri (call->request)), LOGGED_PATH);
  g_autofree char *flag =
      call->foreign != NULL ? g_strconcat ("another credential in ", call->foreign, NULL) : NULL;

  injector_log (call->peer->route,
                &(VmctlEvent){ VMCTL_EVENT_HTTP, .method = method, .path = path,
                               .status = VMCTL_SOME (status), .secrets = swap_get_used (call->swap),
                               .flag = flag, .reason = reason, .refused = call->message == NULL,
                               .beyond_login = call->overreaches });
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
  g_autoptr (VmctlLogin) login = account_load (injector->account);

  if (is_private)
    VMCTL_FOREACH (VmctlSecret, secret, check->route->secrets)
      g_ptr_array_add (check->secrets, vmctl_secret_copy (secret));
  check->generation = login != NULL ? login->generation : -1;
  if (login != NULL)
    account_add_secrets (login, account_covers (injector->account, check->call->request),
                         check->secrets);
  VMCTL_FOREACH (VmctlSecret, secret, check->secrets)
    g_ptr_array_add (check->stand_ins, (gpointer) secret->stand_in);
  /* A stand-in that is meant for another host opens no account here. */
  if (injector->policy != VMCTL_KEYS_OWN_ONLY)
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
    if (injector->policy != VMCTL_KEYS_OWN_ONLY && secret->use != VMCTL_SECRET_FOR_NONE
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
  VmctlKeyPolicy policy = check->route->injector->policy;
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
is_own (Check *check, const VmctlCredential *credential)
{
  const char *method = soup_server_message_get_method (check->call->request);
  /* The stand-in of a login that is gone is refused, but is nobody else's. */
  g_autofree char *lost = check->has_lost_login ? vmctl_login_find_mark (credential->text) : NULL;

  return lost != NULL || is_stand_in (check, credential->text)
         || was_issued (check, ISSUED_TOKEN, credential->token)
         || ((method == SOUP_METHOD_GET || method == SOUP_METHOD_HEAD)
             && was_issued (check, ISSUED_LINK_TOKEN, credential->token));
}

static void
find_foreign (Check *check, const GPtrArray *credentials)
{
  if (check->route->has_guest_login && check->route->injector->policy != VMCTL_KEYS_OWN_ONLY)
    return;
  VMCTL_FOREACH (VmctlCredential, credential, credentials)
    if (check->call->foreign == NULL && !is_own (check, credential))
      check->call->foreign = g_strdup (credential->place);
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
  /* CONNECT would open a tunnel, and TRACE would echo the key. */
  if (method == SOUP_METHOD_CONNECT || method == SOUP_METHOD_TRACE)
    return g_strdup ("that method is not passed on");
  if (injector->policy == VMCTL_KEYS_OWN_ONLY
      && (call->foreign != NULL || *swap_get_used (call->swap) == NULL))
    return g_strdup ("this session sends only requests that have its own key, and no other");
  if (call->foreign != NULL && injector->policy != VMCTL_KEYS_ANY)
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
  GUri *uri = soup_server_message_get_uri (call->request);

  VMCTL_FOREACH (VmctlSecret, secret, check->secrets)
    if (secret->use != VMCTL_SECRET_FOR_READING
        && g_strv_contains (swap_get_used (call->swap), secret->name))
      check->owner = secret->name;
  if (check->owner == NULL || call->foreign != NULL)
    return;
  call->receipt = receipt_new (check->route->injector->issued, check->owner, g_uri_get_path (uri),
                               g_uri_get_query (uri));
  soup_message_headers_foreach (soup_server_message_get_request_headers (call->request),
                                receipt_note_header, call->receipt);
}

Call *
call_admit (SoupServerMessage *request)
{
  g_autoptr (Call) call = g_memdup2 (&(Call){ request, peer_of (request) }, sizeof (Call));
  g_autoptr (GPtrArray) secrets = vmctl_list_new (&vmctl_secret_type);
  g_autoptr (GPtrArray) stand_ins = g_ptr_array_new_null_terminated (1, NULL, TRUE);
  g_autoptr (GPtrArray) credentials = vmctl_list_new (&vmctl_credential_type);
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
