/* One request of the guest's: admitted or refused, and logged. */
#include "base/program.h"
#include "base/text.h"
#include "net/injector/injector.h"

#define LOGGED_PATH 512
/* Leaves room for the streams to the servers, and for refusals. */
#define MAX_STREAMS (HTTP_MAX_STREAMS - 128)
#define DECLINED "not passed on, since the agent works without it"
#define GRPC_PERMISSION_DENIED "7"
#define GRPC_UNAVAILABLE "14"

void
call_free (Call *call)
{
  http_stream_release (call->guest);
  route_unref (call->route);
  http_head_unref (call->message);
  g_clear_pointer (&call->swap, swap_unref);
  g_clear_pointer (&call->receipt, receipt_free);
  g_free (call->path);
  g_free (call->rule);
  g_free (call->fix);
  g_free (call->foreign);
  g_free (call->notice);
  g_free (call);
}

/* The query is not logged, since it may hold a credential. */
static void
log_call (const Call *call, guint status, const char *reason, gboolean is_refused)
{
  g_autofree char *method = g_strndup (call->asked->method, LOGGED_PATH);
  g_autofree char *path = g_strndup (call->path, LOGGED_PATH);
  g_autofree char *flag =
      call->foreign != NULL ? g_strconcat ("another credential in ", call->foreign, NULL) : NULL;

  route_log (call->route,
             &(VmctlEvent){ VMCTL_EVENT_HTTP, .method = method, .path = path,
                            .status = VMCTL_SOME (status), .secrets = swap_get_used (call->swap),
                            .flag = flag, .reason = reason, .refused = is_refused,
                            .beyond_login = call->overreaches, .rule = call->rule, .fix = call->fix,
                            .notice = call->notice });
}

void
call_log (const Call *call, guint status, const char *reason)
{
  log_call (call, status, reason, FALSE);
}

void
call_answer (const Call *call, HttpHead *head, const char *type, const char *text)
{
  head->length = (gint64) strlen (text);
  soup_message_headers_append (head->fields, "Content-Type", type);
  http_stream_send_head (call->guest, head);
  if (http_response_has_body (call->asked->method, head->status))
    http_stream_send (call->guest, text, strlen (text));
  http_stream_end (call->guest, NULL);
}

static gboolean
asks_for (const Call *call, const char *name, const char *word)
{
  const char *value = soup_message_headers_get_list (call->asked->fields, name);

  return value != NULL && strstr (value, word) != NULL;
}

/* Takes the form that the client will show: npm and gh show only a member of JSON, gRPC only a
 * header, and apt and Maven only the phrase. */
static void
explain (const Call *call, guint status, const char *phrase, const char *text)
{
  g_autoptr (HttpHead) head = http_head_new ();
  g_autofree char *line = vmctl_text_printable (text);
  g_autofree char *body = NULL;
  const char *type = "text/plain; charset=utf-8";

  head->status = status;
  head->phrase = g_strdup (phrase);
  soup_message_headers_append (head->fields, "X-Content-Type-Options", "nosniff");
  if (asks_for (call, "Content-Type", "application/grpc"))
    {
      g_autofree char *escaped = g_uri_escape_string (line, " /:'`,()", FALSE);

      soup_message_headers_append (head->fields, "grpc-status",
                                   status == SOUP_STATUS_FORBIDDEN ? GRPC_PERMISSION_DENIED
                                                                   : GRPC_UNAVAILABLE);
      soup_message_headers_append (head->fields, "grpc-message", escaped);
      type = "application/grpc";
      body = g_strdup ("");
    }
  else if (asks_for (call, "Content-Type", "json") || asks_for (call, "Accept", "json"))
    {
      g_autoptr (JsonObject) object = json_object_new ();

      json_object_set_string_member (object, "error", line);
      json_object_set_string_member (object, "message", line);
      type = "application/json";
      body = vmctl_json_print (object, VMCTL_JSON_LINE);
    }
  else
    body = g_strconcat (line, "\n", NULL);
  call_answer (call, head, type, body);
}

static char *
describe_remedy (const Call *call)
{
  const char *session = call->route->injector->session;
  const char *rule = call->fix != NULL ? call->fix : call->rule;
  g_autofree char *quoted = rule != NULL ? vmctl_text_join_words (VMCTL_ARGV (rule)) : NULL;

  if (quoted == NULL || call->is_mandated)
    return g_strdup ("");
  if (session == NULL)
    return g_strconcat (" To allow it, add this to the definition's build-allow: ", quoted, NULL);
  return g_strdup_printf (
      " The user can allow it by running this on their computer: vmctl session allow %s %s",
      session, quoted);
}

void
call_refuse (const Call *call, guint status, const char *reason)
{
  g_autofree char *place = vmctl_policy_suggest (call->route->host, call->route->port);
  g_autofree char *remedy = describe_remedy (call);
  g_autofree char *text = g_strdup_printf (
      "vmctl refused %.64s %s%.*s: %s%s%s", call->asked->method, place, LOGGED_PATH, call->path,
      reason, g_str_has_suffix (reason, ".") ? "" : ".", remedy);

  log_call (call, status, reason, TRUE);
  explain (call, status, "Refused by vmctl", text);
}

void
call_fail (const Call *call, const char *reason)
{
  g_autofree char *shown = swap_scrub_text (call->swap, reason);
  g_autofree char *text =
      g_strdup_printf ("vmctl: no response from %s: %s", call->route->host, shown);

  call_log (call, SOUP_STATUS_BAD_GATEWAY, shown);
  explain (call, SOUP_STATUS_BAD_GATEWAY, NULL, text);
}

static Call *
call_new (Route *route, HttpStream *guest)
{
  const HttpHead *asked = guest->in.head;
  const char *mark = strchr (asked->target, '?');
  gboolean tls = guest->connection->link->tls != NULL;
  gboolean has_usual_port = route->port == (tls ? VMCTL_HTTPS_PORT : VMCTL_HTTP_PORT);
  HttpHead *message = http_head_new ();

  message->method = g_strdup (asked->method);
  message->target = g_strdup (asked->target);
  message->authority = vmctl_host_with_port (route->host, has_usual_port ? 0 : route->port);
  message->length = asked->length;
  message->upgrades = asked->upgrades;
  return g_memdup2 (&(Call){ guest, asked, route_ref (route), tls,
                             http_connection_is_http2 (guest->connection),
                             g_strndup (asked->target, strcspn (asked->target, "?")),
                             mark != NULL ? mark + 1 : NULL, message, .generation = -1 },
                    sizeof (Call));
}

static char *
check_form (const Call *call)
{
  const char *method = call->asked->method;

  if (!http_head_is_for (call->asked, call->route->host, 0))
    return g_strdup ("the request is for another host");
  /* CONNECT would open a tunnel, and TRACE would echo the key. */
  if (g_ascii_strcasecmp (method, "CONNECT") == 0 || g_ascii_strcasecmp (method, "TRACE") == 0)
    return g_strdup ("that method is not passed on");
  return NULL;
}

Call *
call_admit (Route *route, HttpStream *guest)
{
  g_autoptr (Call) call = call_new (route, guest);
  /* The credentials are looked at first, so that another's is flagged whatever else is wrong. */
  g_autofree char *by_keys = keys_apply (call);
  g_autofree char *objection = check_form (call);

  if (objection == NULL && call->foreign == NULL && keys_is_declined (call))
    {
      log_call (call, SOUP_STATUS_NOT_FOUND, DECLINED, FALSE);
      explain (call, SOUP_STATUS_NOT_FOUND, NULL, "vmctl: " DECLINED);
      return NULL;
    }
  strays_find_in_head (call);
  if (objection == NULL)
    objection = rules_check (call);
  if (objection == NULL && call->needs_body && account_is_grant (route->injector->account, call))
    objection = g_strdup ("no rule allows it");
  if (objection != NULL || by_keys != NULL)
    call_refuse (call, SOUP_STATUS_FORBIDDEN, objection != NULL ? objection : by_keys);
  else if (http_stream_count () > MAX_STREAMS)
    call_refuse (call, SOUP_STATUS_SERVICE_UNAVAILABLE, "too many requests are under way");
  else
    return g_steal_pointer (&call);
  return NULL;
}
