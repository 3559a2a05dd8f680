/* Which headers and trailers pass between the guest and a server. */
#include "base/program.h"
#include "net/injector/finder.h"
#include "net/injector/injector.h"

/* These are about one connection, or about how a body is framed on it. */
#define OWN_FIELDS                                                                                 \
  "connection", "keep-alive", "proxy-connection", "te", "transfer-encoding", "upgrade",            \
      "content-length", "sec-websocket-extensions"
#define OWN_REQUEST_FIELDS OWN_FIELDS, "host", "expect", "http2-settings"

/* Many servers make no difference between "_" and "-" in a name. */
static char *
fold (const char *name)
{
  return g_strdelimit (g_ascii_strdown (name, -1), "_", '-');
}

static gboolean
is_among (const char *name, const char *const *names)
{
  g_autofree char *folded = fold (name);

  return g_strv_contains (names, folded);
}

gboolean
field_reroutes (const char *name)
{
  g_autofree char *folded = fold (name);

  for (const char *const *start =
           VMCTL_ARGV ("x-http-method", "x-method", "x-original", "x-rewrite", "x-forwarded",
                       "x-http-host", "x-envoy-original");
       *start != NULL; start++)
    if (g_str_has_prefix (folded, *start))
      return !is_among (name, VMCTL_ARGV ("x-forwarded-for", "x-forwarded-proto"));
  return is_among (name, VMCTL_ARGV ("forwarded", "x-host"));
}

static void
note_rerouting (const char *name, const char *value, gpointer is_found)
{
  *(gboolean *) is_found |= field_reroutes (name);
}

gboolean
field_has_rerouting (SoupMessageHeaders *fields)
{
  gboolean is_found = FALSE;

  soup_message_headers_foreach (fields, note_rerouting, &is_found);
  return is_found;
}

static void
pass_request_field (const char *name, const char *value, gpointer data)
{
  const Call *call = data;
  g_autofree char *swapped = is_among (name, VMCTL_ARGV (OWN_REQUEST_FIELDS))
                                 ? NULL
                                 : swap_header (call->swap, name, value);

  if (swapped != NULL)
    soup_message_headers_append (call->message->fields, name, swapped);
}

void
fields_pass_request (const Call *call, SoupMessageHeaders *given)
{
  SoupMessageHeaders *fields = call->message->fields;

  soup_message_headers_foreach (given, pass_request_field, (gpointer) call);
  if (call->message->upgrades)
    soup_message_headers_append (fields, "Upgrade", "websocket");
  if (soup_message_headers_header_contains (given, "TE", "trailers"))
    soup_message_headers_append (fields, "TE", "trailers");
  if (!swap_has_keys (call->swap))
    return;
  /* In a compressed response, an echo of the key would pass unseen. */
  soup_message_headers_replace (fields, "Accept-Encoding", "identity");
  for (const char *const *name = VMCTL_ARGV ("grpc-accept-encoding", "connect-accept-encoding");
       *name != NULL; name++)
    if (soup_message_headers_get_one (fields, *name) != NULL)
      soup_message_headers_replace (fields, *name, "identity");
}

/* Trailers come after the request has been checked, so none may say what a header would have. */
static void
pass_request_trailer (const char *name, const char *value, gpointer passed)
{
  if (!is_among (name, VMCTL_ARGV (OWN_REQUEST_FIELDS, "cookie", "content-type", "content-encoding",
                                   "destination"))
      && !field_reroutes (name) && !credentials_is_header (name))
    soup_message_headers_append (passed, name, value);
}

SoupMessageHeaders *
fields_pass_request_trailers (SoupMessageHeaders *given)
{
  SoupMessageHeaders *passed = given != NULL ? http_fields_new () : NULL;

  if (given != NULL)
    soup_message_headers_foreach (given, pass_request_trailer, passed);
  return passed;
}

SoupMessageHeaders *
fields_pass_response (const Call *call, SoupMessageHeaders *given)
{
  SoupMessageHeadersIter iter;
  const char *name = NULL;
  const char *value = NULL;

  if (given == NULL)
    return NULL;

  SoupMessageHeaders *passed = http_fields_new ();

  soup_message_headers_iter_init (&iter, given);
  while (soup_message_headers_iter_next (&iter, &name, &value))
    if (!is_among (name, VMCTL_ARGV (OWN_FIELDS, "alt-svc")))
      {
        g_autofree char *shown_name = swap_scrub_text (call->swap, name);
        g_autofree char *shown = swap_scrub_text (call->swap, value);

        if (!http_is_token (shown_name, strlen (shown_name)))
          continue;
        soup_message_headers_append (passed, shown_name, shown);
        if (call->receipt != NULL)
          receipt_take_header (call->receipt, shown_name, shown);
      }
  return passed;
}
