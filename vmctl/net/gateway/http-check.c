/* Checks the host of every HTTP/1 request on a connection. */
#include "base/error.h"
#include "net/gateway/checks.h"
#include "net/rule.h"

#include <http_parser.h>

struct HttpCheck
{
  const char *host;
  const char *proxy_headers;
  http_parser parser;
  GString *head; /* Held until it is whole. */
  GString *target;
  GString *field;
  GString *value;
  gboolean in_value;
  gboolean in_body;
  gboolean head_ended;
  gboolean message_ended;
  gboolean names_another;
  gboolean rewrites;
};

/* A proxy connects to whatever port a request gives, so there that must be the connection's. */
static gboolean
is_own_url (const HttpCheck *check, const char *url)
{
  g_autofree char *host = NULL;
  int port = -1;

  /* Only a plain host and port: servers disagree about where anything fancier ends. */
  if (!g_regex_match_simple ("^http://[][a-z0-9_.:-]+([/?]|$)", url, G_REGEX_CASELESS | G_REGEX_RAW,
                             0)
      || !g_uri_split_network (url, G_URI_FLAGS_PARSE_RELAXED | G_URI_FLAGS_ENCODED, NULL, &host,
                               &port, NULL))
    return FALSE;

  g_autofree char *name = vmctl_host_normalize (host);

  return g_strcmp0 (name, check->host) == 0
         && (check->proxy_headers == NULL || port < 0 || port == VMCTL_HTTP_PORT);
}

static gboolean
is_own_authority (const HttpCheck *check, const char *authority)
{
  g_autofree char *url = g_strstrip (g_strconcat ("http://", authority, NULL));

  return strpbrk (authority, "/?#") == NULL && is_own_url (check, url);
}

static void
end_header (HttpCheck *check)
{
  if (check->in_value && g_ascii_strcasecmp (g_strstrip (check->field->str), "host") == 0
      && !is_own_authority (check, check->value->str))
    check->names_another = TRUE;
  check->in_value = FALSE;
  g_string_truncate (check->field, 0);
  g_string_truncate (check->value, 0);
}

static int
on_target (http_parser *parser, const char *text, size_t size)
{
  g_string_append_len (((HttpCheck *) parser->data)->target, text, (gssize) size);
  return 0;
}

static int
on_field (http_parser *parser, const char *text, size_t size)
{
  HttpCheck *check = parser->data;

  if (check->in_value)
    end_header (check);
  g_string_append_len (check->field, text, (gssize) size);
  return 0;
}

static int
on_value (http_parser *parser, const char *text, size_t size)
{
  HttpCheck *check = parser->data;

  check->in_value = TRUE;
  g_string_append_len (check->value, text, (gssize) size);
  return 0;
}

static int
on_head_end (http_parser *parser)
{
  HttpCheck *check = parser->data;

  end_header (check);
  check->head_ended = TRUE;
  http_parser_pause (parser, 1);
  return 0;
}

static int
on_message_end (http_parser *parser)
{
  HttpCheck *check = parser->data;

  end_header (check);
  check->message_ended = TRUE;
  http_parser_pause (parser, 1);
  return 0;
}

HttpCheck *
http_check_new (const char *host, const char *proxy_headers)
{
  HttpCheck *check = g_new0 (HttpCheck, 1);

  check->host = host;
  check->proxy_headers = proxy_headers;
  check->head = g_string_new (NULL);
  check->target = g_string_new (NULL);
  check->field = g_string_new (NULL);
  check->value = g_string_new (NULL);
  http_parser_init (&check->parser, HTTP_REQUEST);
  check->parser.data = check;
  return check;
}

void
http_check_free (HttpCheck *check)
{
  g_string_free (check->head, TRUE);
  g_string_free (check->target, TRUE);
  g_string_free (check->field, TRUE);
  g_string_free (check->value, TRUE);
  g_free (check);
}

gboolean
http_check_rewrites (const HttpCheck *check)
{
  return check->rewrites;
}

static gboolean
target_is_own (const HttpCheck *check)
{
  const char *target = check->target->str;

  if (check->parser.method == HTTP_CONNECT)
    return is_own_authority (check, target);
  return target[0] == '/' || g_str_equal (target, "*") || is_own_url (check, target);
}

static gboolean
rewrite_for_proxy (HttpCheck *check, GError **error)
{
  /* An upgrade would let later bytes reach the proxy unseen; TRACE has it echo its password. */
  if (check->parser.upgrade || check->parser.method == HTTP_TRACE || check->target->str[0] == '*')
    return vmctl_fail (error, INVALID_DATA, "its request can't be passed to the proxy");

  g_autofree char *origin = strchr (check->host, ':') != NULL
                                ? g_strdup_printf ("http://[%s]", check->host)
                                : g_strconcat ("http://", check->host, NULL);
  gssize target_at = (gssize) strcspn (check->head->str, "/");
  gssize line_end = target_at + (gssize) strcspn (check->head->str + target_at, "\n");

  if (line_end >= (gssize) check->head->len)
    return vmctl_fail (error, INVALID_DATA, "its HTTP request can't be read");
  g_string_insert (check->head, line_end + 1, check->proxy_headers);
  if (check->target->str[0] == '/')
    g_string_insert (check->head, target_at, origin);
  check->rewrites = TRUE;
  return TRUE;
}

static gboolean
release_head (HttpCheck *check, GByteArray *out, GError **error)
{
  if (check->names_another || !target_is_own (check))
    return vmctl_fail (error, INVALID_DATA, "its HTTP request is for another host");
  if (check->proxy_headers != NULL && (check->rewrites || !check->parser.upgrade)
      && !rewrite_for_proxy (check, error))
    return FALSE;
  g_byte_array_append (out, (const guint8 *) check->head->str, (guint) check->head->len);
  g_string_truncate (check->head, 0);
  g_string_truncate (check->target, 0);
  check->in_body = TRUE;
  return TRUE;
}

gboolean
http_check_feed (HttpCheck *check, GByteArray *in, GByteArray *out, gboolean *upgraded,
                 GError **error)
{
  static const http_parser_settings callbacks = { .on_url = on_target,
                                                  .on_header_field = on_field,
                                                  .on_header_value = on_value,
                                                  .on_headers_complete = on_head_end,
                                                  .on_message_complete = on_message_end };
  gsize used = 0;

  while (used < in->len && !*upgraded)
    {
      const char *rest = (const char *) in->data + used;
      gsize count = http_parser_execute (&check->parser, &callbacks, rest, in->len - used);

      if (check->parser.http_errno != HPE_OK && check->parser.http_errno != HPE_PAUSED)
        return vmctl_fail (error, INVALID_DATA, "its HTTP request can't be read");
      http_parser_pause (&check->parser, 0);
      used += count;
      if (check->in_body)
        g_byte_array_append (out, (const guint8 *) rest, (guint) count);
      else
        g_string_append_len (check->head, rest, (gssize) count);

      if (check->head_ended && !release_head (check, out, error))
        return FALSE;
      if (check->message_ended)
        {
          check->in_body = FALSE;
          *upgraded = check->parser.upgrade != 0;
        }
      check->head_ended = check->message_ended = FALSE;
    }
  g_byte_array_remove_range (in, 0, (guint) used);
  return TRUE;
}
