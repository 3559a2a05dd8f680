/* Checks the host of every HTTP/1 request on a connection. */
#include "base/error.h"
#include "net/gateway/checks.h"
#include "net/host.h"
#include "net/http/reader.h"

struct HttpCheck
{
  const char *host;
  const char *proxy_headers;
  HttpReader reader;
  gboolean rewrites;
};

HttpCheck *
http_check_new (const char *host, const char *proxy_headers)
{
  return g_memdup2 (&(HttpCheck){ host, proxy_headers }, sizeof (HttpCheck));
}

void
http_check_free (HttpCheck *check)
{
  http_reader_clear (&check->reader);
  g_free (check);
}

gboolean
http_check_rewrites (const HttpCheck *check)
{
  return check->rewrites;
}

static gboolean
may_change_protocol (const HttpHead *head)
{
  return head->upgrades || g_str_equal (head->method, "CONNECT");
}

static gboolean
rewrite_for_proxy (HttpCheck *check, GString *text, GError **error)
{
  const HttpHead *head = check->reader.head;

  /* An upgrade would let later bytes reach the proxy unseen; TRACE has it echo its password. */
  if (may_change_protocol (head) || g_str_equal (head->method, "TRACE") || *head->target == '*'
      || g_ascii_strncasecmp (text->str + strlen (head->method), " https:", strlen (" https:"))
             == 0)
    return vmctl_fail (error, INVALID_DATA, "its request can't be passed to the proxy");

  g_autofree char *origin = strchr (check->host, ':') != NULL
                                ? g_strdup_printf ("http://[%s]", check->host)
                                : g_strconcat ("http://", check->host, NULL);

  g_string_insert (text, (gssize) strcspn (text->str, "\n") + 1, check->proxy_headers);
  if (head->authority == NULL)
    g_string_insert (text, (gssize) strlen (head->method) + 1, origin);
  check->rewrites = TRUE;
  return TRUE;
}

/* A proxy connects to whatever port a request gives, so there that must be the connection's. */
static gboolean
check_head (HttpCheck *check, GString *text, GError **error)
{
  const HttpHead *head = check->reader.head;

  if (!http_head_is_for (head, check->host, check->proxy_headers != NULL ? VMCTL_HTTP_PORT : 0))
    return vmctl_fail (error, INVALID_DATA, "its HTTP request is for another host");
  return check->proxy_headers == NULL || (!check->rewrites && may_change_protocol (head))
         || rewrite_for_proxy (check, text, error);
}

gboolean
http_check_feed (HttpCheck *check, GByteArray *in, GByteArray *out, gboolean *upgraded,
                 GError **error)
{
  gsize used = 0;

  for (HttpRead piece = HTTP_READ_FRAMING; piece != HTTP_READ_MORE && !*upgraded;)
    {
      const char *rest = (const char *) in->data + used;
      gsize size = 0;

      piece = http_reader_next (&check->reader, rest, in->len - used, &size);
      if (piece == HTTP_READ_BAD)
        return vmctl_fail (error, INVALID_DATA, "its HTTP request can't be read: %s",
                           check->reader.problem);

      g_autoptr (GString) text = g_string_new_len (rest, (gssize) size);

      if (piece == HTTP_READ_HEAD && !check_head (check, text, error))
        return FALSE;
      g_byte_array_append (out, (const guint8 *) text->str, (guint) text->len);
      used += size;
      *upgraded = piece == HTTP_READ_END && may_change_protocol (check->reader.head);
    }
  g_byte_array_remove_range (in, 0, (guint) used);
  return TRUE;
}
