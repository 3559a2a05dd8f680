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
  gboolean is_over; /* The guest has hung up. */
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
  HttpStream *server;
  GString *reply;
} Grant;

static void
free_grant (Grant *grant)
{
  g_clear_pointer (&grant->server, http_stream_release);
  call_free (grant->call);
  g_string_free (grant->body, TRUE);
  g_clear_pointer (&grant->fields, json_object_unref);
  g_clear_handle_id (&grant->timer, g_source_remove);
  g_object_unref (grant->cancellable);
  vmctl_close (&grant->lock);
  g_clear_pointer (&grant->login, vmctl_login_free);
  g_string_free (grant->reply, TRUE);
  g_free (grant);
}

static void
log_action (const Grant *grant, VmctlAction action, const char *reason)
{
  route_log (grant->call->route,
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
      g_autoptr (HttpHead) head = http_head_new ();

      head->status = status;
      call_log (grant->call, status, NULL);
      call_answer (grant->call, head, is_form ? FORM : JSON, shown);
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
  guint status = grant->server->in.head->status;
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

/* Moves what has come of the body of @stream to @text, until that is longer than @limit. */
static void
gather (HttpStream *stream, GString *text, gsize limit)
{
  gsize size = http_buffer_size (&stream->in.body);

  if (text->len <= limit)
    g_string_append_len (text, http_buffer_data (&stream->in.body), (gssize) size);
  http_stream_consume (stream, size);
}

static void
on_reply (gpointer data)
{
  Grant *grant = data;

  gather (grant->server, grant->reply, MAX_REPLY);
  if (grant->reply->len > MAX_REPLY)
    fail (grant, "the server's reply is too long");
  else if (grant->server->in.is_whole)
    take_reply (grant, grant->reply->str, grant->reply->len);
  else if (grant->server->failure != NULL)
    fail (grant, grant->server->failure);
}

static void
send_fields (Grant *grant, JsonObject *fields)
{
  HttpHead *message = grant->call->message;
  g_autofree char *text = vmctl_oauth_print (fields, grant->is_form);

  /* A query could smuggle in fields that the checks of the body never see. */
  message->target[strcspn (message->target, "?")] = '\0';
  g_free (message->method);
  message->method = g_strdup ("POST");
  message->length = (gint64) strlen (text);
  soup_message_headers_remove (message->fields, "Content-Encoding");
  soup_message_headers_replace (message->fields, "Content-Type", grant->is_form ? FORM : JSON);
  soup_message_headers_replace (message->fields, "Accept-Encoding", "identity");
  /* On a connection that has gone stale, nobody could tell whether the token has been spent. */
  grant->server = upstream_open (grant->call, TRUE, on_reply, grant);
  if (grant->server == NULL)
    {
      fail (grant, "too many connections are being opened");
      return;
    }
  http_stream_send (grant->server, text, strlen (text));
  http_stream_end (grant->server, NULL);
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
  if (grant->server != NULL)
    fail (grant, "the server did not answer in time");
  else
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
take_request (Grant *grant)
{
  Account *account = grant->account;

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
on_request (gpointer data)
{
  Grant *grant = data;
  HttpStream *guest = grant->call->guest;

  if (guest->failure != NULL)
    {
      call_log (grant->call, 0, "the guest hung up");
      grant->is_over = TRUE;
    }
  if (grant->is_queued)
    return;
  gather (guest, grant->body, MAX_REQUEST);
  if (grant->is_over)
    free_grant (grant);
  else if (guest->in.is_whole)
    take_request (grant);
}

void
grant_begin (Call *call)
{
  Grant *grant = g_memdup2 (&(Grant){ call, call->route->injector->account,
                                      .body = g_string_new (NULL), .reply = g_string_new (NULL),
                                      .cancellable = g_cancellable_new (), .lock = -1 },
                            sizeof (Grant));

  call->message->upgrades = FALSE;
  call->guest->on_change = on_request;
  call->guest->owner = grant;
  on_request (grant);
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
