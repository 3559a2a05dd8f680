/* Requests for the login's token endpoint. The tokens in a reply are stored, and only then does the
 * guest get the reply, with stand-ins. A refresh token works once, so grants go one at a time under
 * the login's lock, across sessions, and one that has been sent is seen through whatever the guest
 * does. */
#include "base/fd.h"
#include "base/lock.h"
#include "base/program.h"
#include "net/gateway.h"
#include "net/injector/injector.h"
#include "net/oauth.h"

#define MAX_REQUEST 65536
#define MAX_REPLY (1 << 20)
#define MAX_WAITING 64
#define GRANT_SECONDS 120
#define FORM "application/x-www-form-urlencoded"
#define JSON "application/json"

/* Any other grant, such as Codex's exchange of tokens, would make a key. */
#define SIGN_IN_GRANTS                                                                             \
  "authorization_code", "password", "urn:ietf:params:oauth:grant-type:device_code"

typedef struct
{
  Call *call;
  Account *account;
  Route *route;
  gboolean is_over; /* The guest's side has finished, so the call's request and peer are gone. */
  gboolean is_queued;
  GString *body;
  JsonObject *fields;
  gboolean is_form;
  gboolean is_refresh;
  gint64 generation; /* The newest that the guest knew of when it asked. */

  GCancellable *cancellable;
  guint timer;
  int lock;
  VmctlLogin *login;
  GOutputStream *reply;
} Grant;

static void
free_grant (Grant *grant)
{
  g_signal_handlers_disconnect_by_data (grant->call->request, grant);
  g_object_unref (grant->call->request);
  call_free (grant->call);
  g_string_free (grant->body, TRUE);
  g_clear_pointer (&grant->fields, json_object_unref);
  g_clear_handle_id (&grant->timer, g_source_remove);
  g_object_unref (grant->cancellable);
  vmctl_close (&grant->lock);
  g_clear_pointer (&grant->login, vmctl_login_free);
  g_clear_object (&grant->reply);
  g_free (grant);
}

static void
log_action (const Grant *grant, VmctlAction action, const char *reason)
{
  injector_log (grant->route,
                &(VmctlEvent){ VMCTL_EVENT_LOGIN, .action = action, .reason = reason });
}

/* Scrubs twice, since the login's tokens may be newer than those that the call knows. */
static char *
scrub (const Grant *grant, const char *text)
{
  g_autoptr (GPtrArray) secrets = vmctl_list_new (&vmctl_secret_type);

  if (grant->login != NULL)
    account_add_secrets (grant->login, FALSE, secrets);

  g_autoptr (Swap) swap = swap_new (secrets, SOUP_METHOD_POST);
  g_autofree char *once = swap_scrub_text (swap, text);

  return swap_scrub_text (grant->call->swap, once);
}

static void take_turn (Grant *grant);

static void
end_grant (Grant *grant)
{
  Account *account = grant->account;
  gboolean was_first = g_queue_peek_head (&account->grants) == grant;

  g_queue_remove (&account->grants, grant);
  free_grant (grant);
  if (was_first && account->is_closing)
    vmctl_report_send (&(VmctlJailReport){ NULL });
  else if (was_first && account->grants.length > 0)
    take_turn (g_queue_peek_head (&account->grants));
}

/* Ends the grant. */
static void
answer (Grant *grant, guint status, JsonObject *fields, gboolean is_form)
{
  g_autofree char *text = vmctl_oauth_print (fields, is_form);
  g_autofree char *shown = scrub (grant, text);

  if (!grant->is_over)
    {
      call_log (grant->call, status, NULL);
      soup_server_message_set_status (grant->call->request, status, NULL);
      soup_server_message_set_response (grant->call->request, is_form ? FORM : JSON,
                                        SOUP_MEMORY_COPY, shown, strlen (shown));
      soup_server_message_unpause (grant->call->request);
    }
  end_grant (grant);
}

/* Answers with an error in OAuth's format, so that the agent shows the @reason. Ends the grant. */
static void
answer_error (Grant *grant, guint status, const char *reason)
{
  g_autofree char *description = g_strconcat ("vmctl: ", reason, NULL);
  g_autoptr (JsonObject) fields = vmctl_oauth_make_error (
      SOUP_STATUS_IS_SERVER_ERROR (status) ? "temporarily_unavailable" : "access_denied",
      description);

  answer (grant, status, fields, FALSE);
}

static void
fail (Grant *grant, const char *reason)
{
  g_autofree char *shown = scrub (grant, reason);

  log_action (grant, VMCTL_ACTION_FAILED, shown);
  answer_error (grant, SOUP_STATUS_BAD_GATEWAY, shown);
}

static void
refuse (Grant *grant)
{
  g_autofree char *reason =
      g_strdup_printf ("this session can't sign in. Run `vmctl agent login %s` on your computer, "
                       "and then start a new session.",
                       grant->account->given->agent);

  if (!grant->account->given->signs_in)
    log_action (grant, VMCTL_ACTION_REFUSED, NULL);
  answer_error (grant, SOUP_STATUS_FORBIDDEN,
                grant->account->given->signs_in ? "that kind of grant is not passed on" : reason);
}

static void
pass_on_error (Grant *grant, guint status, JsonObject *reply, gboolean is_form)
{
  g_autoptr (JsonObject) fields = vmctl_oauth_copy_error (reply);
  g_autofree char *reason = g_strdup_printf ("the server answered with status %u", status);

  if (grant->is_refresh)
    log_action (grant,
                SOUP_STATUS_IS_SERVER_ERROR (status) ? VMCTL_ACTION_FAILED : VMCTL_ACTION_REJECTED,
                reason);
  answer (grant, status, fields, is_form && json_object_get_size (fields) > 0);
}

static void
take_reply (Grant *grant, const char *text, gsize size)
{
  guint status = soup_message_get_status (grant->call->message);
  gboolean is_form = FALSE;
  g_autoptr (JsonObject) reply = vmctl_oauth_parse (text, size, &is_form);
  g_autoptr (GError) error = NULL;

  if (!SOUP_STATUS_IS_SUCCESSFUL (status) || vmctl_oauth_is_error (reply))
    {
      pass_on_error (grant, status, reply, is_form);
      return;
    }
  if (!vmctl_login_take_reply (grant->login, reply, g_get_real_time () / G_USEC_PER_SEC))
    {
      fail (grant, "the server's reply has no access token that vmctl can find");
      return;
    }
  grant->login->reply_is_form = is_form;
  if (!vmctl_login_save (grant->login, VMCTL_INJECTOR_LOGIN, &error))
    {
      fail (grant, error->message);
      return;
    }
  g_free (grant->account->id);
  grant->account->id = g_strdup (grant->login->id);
  if (!grant->is_over)
    grant->account->generation = grant->login->generation;
  log_action (grant, grant->is_refresh ? VMCTL_ACTION_REFRESHED : VMCTL_ACTION_GRANTED, NULL);
  answer (grant, status, reply, is_form);
}

static void
on_reply_read (GObject *reply, GAsyncResult *result, gpointer grant)
{
  g_autoptr (GError) error = NULL;
  gssize size = g_output_stream_splice_finish (G_OUTPUT_STREAM (reply), result, &error);

  if (size < 0)
    fail (grant, error->message);
  else
    take_reply (grant, g_memory_output_stream_get_data (G_MEMORY_OUTPUT_STREAM (reply)),
                (gsize) size);
}

static void
on_response (GObject *session, GAsyncResult *result, gpointer data)
{
  Grant *grant = data;
  g_autoptr (GError) error = NULL;
  g_autoptr (GInputStream) body = soup_session_send_finish (SOUP_SESSION (session), result, &error);

  if (body == NULL)
    {
      fail (grant, error->message);
      return;
    }
  grant->reply = g_memory_output_stream_new (g_malloc (MAX_REPLY), MAX_REPLY, NULL, g_free);
  g_output_stream_splice_async (grant->reply, body, G_OUTPUT_STREAM_SPLICE_CLOSE_SOURCE,
                                G_PRIORITY_DEFAULT, grant->cancellable, on_reply_read, grant);
}

static void
send_fields (Grant *grant, JsonObject *fields)
{
  SoupMessage *message = grant->call->message;
  char *text = vmctl_oauth_print (fields, grant->is_form);
  g_autoptr (GBytes) body = g_bytes_new_take (text, strlen (text));
  SoupSession *session = upstream_session (grant->route);

  if (session == NULL)
    {
      fail (grant, "out of descriptors, or the host trusts no CA");
      return;
    }
  soup_message_headers_remove (soup_message_get_request_headers (message), "Content-Encoding");
  soup_message_headers_remove (soup_message_get_request_headers (message), "Content-Type");
  soup_message_set_request_body_from_bytes (message, grant->is_form ? FORM : JSON, body);
  /* On a connection that has gone stale, the request would be sent a second time. */
  soup_message_add_flags (message, SOUP_MESSAGE_NEW_CONNECTION);
  soup_session_send_async (session, message, G_PRIORITY_DEFAULT, grant->cancellable, on_response,
                           grant);
}

static const char *
find_refresh_token (const Grant *grant)
{
  const char *given = vmctl_oauth_text (grant->fields, "refresh_token");
  g_autofree char *mark = vmctl_login_mark (grant->login, VMCTL_LOGIN_REFRESH_TOKEN);

  return given != NULL && g_str_has_suffix (given, mark)
             ? vmctl_named_texts_find (grant->login->tokens, VMCTL_LOGIN_REFRESH_TOKEN)
             : NULL;
}

static void
send_refresh (Grant *grant, const char *token)
{
  g_autoptr (JsonObject) fields = vmctl_oauth_make_refresh (grant->fields, token);
  g_autoptr (GError) error = NULL;

  /* A full disk must show while the token is still unspent. */
  if (vmctl_login_save (grant->login, VMCTL_INJECTOR_LOGIN, &error))
    send_fields (grant, fields);
  else
    fail (grant, error->message);
}

static void
refresh (Grant *grant)
{
  grant->login = account_load (grant->account);

  const char *token = grant->login != NULL ? find_refresh_token (grant) : NULL;
  g_autoptr (JsonObject) earlier =
      token != NULL && grant->login->generation > grant->generation
          ? vmctl_login_repeat_reply (grant->login, g_get_real_time () / G_USEC_PER_SEC)
          : NULL;

  if (token == NULL)
    refuse (grant);
  else if (earlier == NULL)
    send_refresh (grant, token);
  else
    {
      grant->account->generation = grant->login->generation;
      log_action (grant, VMCTL_ACTION_CAUGHT_UP, NULL);
      answer (grant, SOUP_STATUS_OK, earlier, grant->login->reply_is_form);
    }
}

static void
wait_for_lock (GTask *task, gpointer source, gpointer data, GCancellable *cancellable)
{
  GError *error = NULL;
  int lock = vmctl_lock_dir (VMCTL_INJECTOR_LOGIN, VMCTL_LOCK_WAIT, cancellable, &error);

  if (lock >= 0)
    g_task_return_int (task, lock);
  else
    g_task_return_error (task, error);
}

static void
on_locked (GObject *source, GAsyncResult *result, gpointer data)
{
  Grant *grant = data;
  g_autoptr (GError) error = NULL;

  grant->lock = (int) g_task_propagate_int (G_TASK (result), &error);
  if (grant->is_over || grant->account->is_closing)
    end_grant (grant);
  else if (g_error_matches (error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND))
    refuse (grant);
  else if (error != NULL)
    fail (grant, error->message);
  else if (grant->is_refresh)
    refresh (grant);
  else
    {
      grant->login = vmctl_login_begin ();
      send_fields (grant, grant->fields);
    }
}

static void
on_late (gpointer data)
{
  Grant *grant = data;

  grant->timer = 0;
  g_cancellable_cancel (grant->cancellable);
}

static void
take_turn (Grant *grant)
{
  g_autoptr (GTask) task = g_task_new (NULL, grant->cancellable, on_locked, grant);

  grant->timer = g_timeout_add_once (GRANT_SECONDS * 1000, on_late, grant);
  /* Otherwise a lock that came just as the time ran out would never be released. */
  g_task_set_check_cancellable (task, FALSE);
  g_task_run_in_thread (task, wait_for_lock);
}

static gboolean
is_allowed (const Grant *grant)
{
  const char *type = vmctl_oauth_text (grant->fields, "grant_type");

  return grant->is_refresh ? grant->account->id != NULL
                           : grant->account->given->signs_in && type != NULL
                                 && g_strv_contains (VMCTL_ARGV (SIGN_IN_GRANTS), type);
}

static void
on_request_read (SoupServerMessage *request, gpointer data)
{
  Grant *grant = data;
  Account *account = grant->account;

  soup_server_message_pause (request);
  grant->fields = vmctl_oauth_parse (grant->body->str, grant->body->len, &grant->is_form);
  grant->is_refresh =
      g_strcmp0 (vmctl_oauth_text (grant->fields, "grant_type"), "refresh_token") == 0;
  grant->generation = account->generation;
  if (grant->body->len > MAX_REQUEST || !is_allowed (grant))
    refuse (grant);
  else if (account->grants.length >= MAX_WAITING || account->is_closing)
    answer_error (grant, SOUP_STATUS_SERVICE_UNAVAILABLE, "too many refreshes are waiting");
  else
    {
      grant->is_queued = TRUE;
      g_queue_push_tail (&account->grants, grant);
      if (account->grants.length == 1)
        take_turn (grant);
    }
}

static void
on_request_block (SoupServerMessage *request, GBytes *block, gpointer data)
{
  Grant *grant = data;

  if (grant->body->len <= MAX_REQUEST)
    g_string_append_len (grant->body, g_bytes_get_data (block, NULL),
                         (gssize) g_bytes_get_size (block));
}

static void
on_finished (SoupServerMessage *request, gpointer data)
{
  Grant *grant = data;

  call_log (grant->call, 0, "the guest hung up");
  grant->is_over = TRUE;
  if (!grant->is_queued)
    free_grant (grant);
}

void
grant_begin (Call *call)
{
  Route *route = call->peer->route;
  Grant *grant =
      g_memdup2 (&(Grant){ call, route->injector->account, route, .body = g_string_new (NULL),
                           .cancellable = g_cancellable_new (), .lock = -1 },
                 sizeof (Grant));
  /* A query could smuggle in fields that the checks of the body never see. */
  g_autoptr (GUri) uri =
      soup_uri_copy (soup_message_get_uri (call->message), SOUP_URI_QUERY, NULL, SOUP_URI_NONE);

  soup_message_set_uri (call->message, uri);
  soup_message_set_method (call->message, SOUP_METHOD_POST);
  g_signal_connect (g_object_ref (call->request), "finished", G_CALLBACK (on_finished), grant);
  g_signal_connect (call->request, "got-chunk", G_CALLBACK (on_request_block), grant);
  g_signal_connect (call->request, "got-body", G_CALLBACK (on_request_read), grant);
}

void
grants_close (Account *account)
{
  Grant *first = g_queue_peek_head (&account->grants);

  account->is_closing = TRUE;
  if (first == NULL)
    vmctl_report_send (&(VmctlJailReport){ NULL });
  else if (first->lock < 0)
    g_cancellable_cancel (first->cancellable);
}
