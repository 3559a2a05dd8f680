/* Follows one exchange with a model's API: which bytes are a request, and which its reply. */
#include "net/injector/talk/talk.h"

/* How the paths end. Gateways put anything before that. */
static const struct
{
  const char *ending;
  gboolean is_certain;
} paths[] = {
  { "/v1/messages", TRUE },
  { "/v1/responses", TRUE },
  { "/codex/responses", TRUE },
  { "/responses/compact", TRUE },
  { "/chat/completions", TRUE },
  { ":generateContent", TRUE },
  { ":streamGenerateContent", TRUE },
  { "/invoke-with-response-stream" },
  { "/converse-stream", TRUE },
  { "/messages" },
  { "/responses" },
  { ":rawPredict" },
  { ":streamRawPredict" },
  { "/invoke" },
  { "/invocations" },
  { "/converse" },
};

Talk *
talk_new (GPtrArray *secrets, VmctlReportFunc report, gpointer data)
{
  Talk talk = { g_ptr_array_ref (secrets), report, data,
                .unanswered = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL),
                .awaited = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL) };

  return g_memdup2 (&talk, sizeof talk);
}

void
talk_free (Talk *talk)
{
  g_ptr_array_unref (talk->secrets);
  g_hash_table_unref (talk->unanswered);
  g_hash_table_unref (talk->awaited);
  g_free (talk);
}

static void
end_round (Tap *tap)
{
  g_clear_pointer (&tap->reply, reply_finish);
  g_clear_pointer (&tap->request.digests, g_ptr_array_unref);
  g_free (tap->request.model);
  tap->request = (Request){ 0 };
}

static void
on_request (Slice message, const char *problem, gpointer data)
{
  Tap *tap = data;

  /* A WebSocket has other messages too, such as one that cancels a reply. */
  if (tap->target.is_websocket && slice_kind (message) == '{'
      && !slice_is (slice_get (message, "type"), "response.create|response.append"))
    return;
  end_round (tap);
  if (problem == NULL)
    request_read (tap, message);
  if (tap->request.is_read)
    return;
  tap->request.problem = problem != NULL ? problem : "its form is unknown";
  /* At any other path, only the reply can tell that this was for a model. */
  if (tap->is_certain)
    entry_log_missing (tap, "a request to", g_steal_pointer (&tap->request.problem));
}

static void
on_reply (Slice message, const char *problem, gpointer data)
{
  Tap *tap = data;
  Slice type = tap->target.is_websocket ? slice_get (message, "type") : (Slice){ 0 };

  /* Between replies, a WebSocket brings news such as the account's limits. */
  if (tap->reply == NULL && problem == NULL && slice_size (slice_get (message, "response")) == 0)
    return;
  if (tap->reply == NULL)
    tap->reply = reply_new (tap);
  if (problem != NULL)
    reply_note_problem (tap->reply, problem);
  else
    reply_read (tap->reply, message);
  if (slice_is (type, "response.completed|response.incomplete|response.failed|error"))
    end_round (tap);
}

static Body *
open_body (Tap *tap, BodyKind kind, const char *coding, BodyFunc func)
{
  return body_new (kind, coding, &tap->talk->stock, func, tap);
}

Tap *
tap_new (Talk *talk, const TapTarget *target)
{
  g_autofree char *path = g_uri_unescape_string (target->path, NULL);

  if (path != NULL && g_str_has_suffix (path, "/"))
    path[strlen (path) - 1] = '\0';
  for (gsize i = 0; path != NULL && i < G_N_ELEMENTS (paths); i++)
    if (g_str_has_suffix (path, paths[i].ending))
      {
        Tap *tap = g_memdup2 (&(Tap){ talk, *target, paths[i].is_certain }, sizeof (Tap));

        tap->up = target->is_websocket ? open_body (tap, BODY_WEBSOCKET, NULL, on_request)
                                       : open_body (tap, BODY_WHOLE, target->coding, on_request);
        return tap;
      }
  return NULL;
}

void
tap_take_request (Tap *tap, const void *data, gsize size)
{
  if (tap != NULL && tap->up != NULL)
    body_feed (tap->up, data, size);
}

static void
read_request (gpointer data)
{
  Tap *tap = data;

  tap->idle = 0;
  body_end (tap->up);
  g_clear_pointer (&tap->up, body_free);
}

/* The request is read while the model thinks, once nothing waits to be sent. */
void
tap_end_request (Tap *tap)
{
  if (tap != NULL && tap->up != NULL && tap->idle == 0 && !tap->target.is_websocket)
    tap->idle = g_idle_add_once (read_request, tap);
}

static void
read_waiting_request (Tap *tap)
{
  if (tap->idle == 0)
    return;
  g_source_remove (tap->idle);
  read_request (tap);
}

void
tap_begin_reply (Tap *tap, guint status, const char *coding)
{
  if (tap == NULL)
    return;
  read_waiting_request (tap);
  if (tap->target.is_websocket && status == 101)
    tap->down = open_body (tap, BODY_WEBSOCKET, NULL, on_reply);
  if (tap->target.is_websocket || status / 100 != 2)
    return;
  if (tap->up != NULL)
    on_request ((Slice){ 0 }, "the reply came before its end", tap);
  g_clear_pointer (&tap->up, body_free);
  tap->reply = reply_new (tap);
  tap->down = open_body (tap, BODY_REPLY, coding, on_reply);
}

void
tap_take_reply (Tap *tap, const void *data, gsize size)
{
  if (tap != NULL && tap->down != NULL)
    body_feed (tap->down, data, size);
}

void
tap_close (Tap *tap)
{
  if (tap == NULL)
    return;
  read_waiting_request (tap);
  if (tap->down != NULL)
    body_end (tap->down);
  end_round (tap);
  g_clear_pointer (&tap->up, body_free);
  g_clear_pointer (&tap->down, body_free);
  g_free (tap);
}
