/* Tells TLS, HTTP and everything else apart, and hands TLS and HTTP to their checks. */
#include "net/gateway/inspector.h"

#include "base/error.h"
#include "net/gateway/checks.h"

#define TLS_FIRST_RECORD_TYPE 20
#define TLS_LAST_RECORD_TYPE 24
#define TLS_MAJOR_VERSION 3
#define TOKEN_MARKS "!#$%&'*+-.^_`|~"
#define HTTP2_PREFACE "PRI * HTTP/"
#define MAX_HELD (96u << 10)

typedef enum
{
  STREAM_UNKNOWN,
  STREAM_TLS,
  STREAM_HTTP,
  STREAM_OTHER,
} StreamKind;

struct Inspector
{
  char *host;
  char *proxy_headers;
  StreamKind kind;
  GByteArray *held;
  guint scanned; /* How much of what is held has been looked at. */
  guint passed;  /* How much has been sent on all the same. */
  gboolean in_line;
  gboolean speaks_to_proxy;
  TlsCheck *tls;
  HttpCheck *http;
};

Inspector *
inspector_new (const char *host, const char *proxy_headers)
{
  return g_memdup2 (
      &(Inspector){ g_strdup (host), g_strdup (proxy_headers), .held = g_byte_array_new () },
      sizeof (Inspector));
}

void
inspector_free (Inspector *inspector)
{
  g_clear_pointer (&inspector->tls, tls_check_free);
  g_clear_pointer (&inspector->http, http_check_free);
  g_byte_array_unref (inspector->held);
  g_free (inspector->proxy_headers);
  g_free (inspector->host);
  g_free (inspector);
}

gboolean
inspector_speaks_to_proxy (const Inspector *inspector)
{
  return inspector->speaks_to_proxy;
}

gboolean
inspector_is_done (const Inspector *inspector)
{
  return inspector->kind == STREAM_OTHER;
}

/* HTTP is whatever begins with a word and has a version in its first line, however odd the rest:
 * servers are lenient, so what is merely malformed must not pass as another protocol. */
static StreamKind
classify (Inspector *inspector)
{
  const guint8 *data = inspector->held->data;

  /* Servers put up with other records before the greeting, and with odd versions. A 0 is left out,
   * since many protocols begin with a small little-endian length. */
  if (data[0] >= TLS_FIRST_RECORD_TYPE && data[0] <= TLS_LAST_RECORD_TYPE)
    {
      if (inspector->held->len < 2)
        return STREAM_UNKNOWN;
      return data[1] >= 1 && data[1] <= TLS_MAJOR_VERSION ? STREAM_TLS : STREAM_OTHER;
    }
  for (guint i = inspector->scanned; i < inspector->held->len; i = ++inspector->scanned)
    {
      if (!inspector->in_line && (g_ascii_isspace (data[i]) || data[i] == '\v'))
        continue;
      if (!inspector->in_line && !g_ascii_isalnum (data[i])
          && (data[i] == 0 || strchr (TOKEN_MARKS, data[i]) == NULL))
        return STREAM_OTHER;
      inspector->in_line = TRUE;
      if (data[i] == '\n' || data[i] == '\0')
        return STREAM_OTHER;
      if (i >= 5 && (data[i - 5] <= ' ')
          && g_ascii_strncasecmp ((const char *) data + i - 4, "HTTP/", 5) == 0)
        return i + 1 == strlen (HTTP2_PREFACE) && memcmp (data, HTTP2_PREFACE, i + 1) == 0
                   ? STREAM_OTHER
                   : STREAM_HTTP;
    }
  return STREAM_UNKNOWN;
}

static void
pass_held (Inspector *inspector, GByteArray *out)
{
  g_byte_array_append (out, inspector->held->data + inspector->passed,
                       inspector->held->len - inspector->passed);
  inspector->passed = inspector->held->len;
}

static void
stop_inspecting (Inspector *inspector, GByteArray *out)
{
  pass_held (inspector, out);
  g_clear_pointer (&inspector->tls, tls_check_free);
  g_byte_array_set_size (inspector->held, 0);
  inspector->passed = 0;
  inspector->kind = STREAM_OTHER;
}

static gboolean
feed_tls (Inspector *inspector, GByteArray *out, GError **error)
{
  gboolean whole = FALSE;

  if (inspector->tls == NULL)
    inspector->tls = tls_check_new (inspector->host);
  if (!tls_check_feed (inspector->tls, inspector->held, &whole, error))
    return FALSE;
  if (whole)
    stop_inspecting (inspector, out);
  return TRUE;
}

/* After an upgrade the server may or may not have changed protocol, so the rest is classed anew. */
static gboolean
feed_http (Inspector *inspector, GByteArray *out, GError **error)
{
  g_autoptr (GByteArray) checked = g_byte_array_new ();
  gboolean upgraded = FALSE;

  if (inspector->http == NULL)
    inspector->http = http_check_new (inspector->host, inspector->proxy_headers);
  if (!http_check_feed (inspector->http, inspector->held, checked, &upgraded, error))
    return FALSE;

  guint repeated = MIN (inspector->passed, checked->len);

  if (checked->len > repeated)
    g_byte_array_append (out, checked->data + repeated, checked->len - repeated);
  inspector->passed -= repeated;
  inspector->speaks_to_proxy = http_check_rewrites (inspector->http);
  if (upgraded)
    {
      g_clear_pointer (&inspector->http, http_check_free);
      g_clear_pointer (&inspector->proxy_headers, g_free);
      inspector->kind = STREAM_UNKNOWN;
      inspector->scanned = 0;
      inspector->in_line = FALSE;
    }
  return TRUE;
}

/* Until a first line is whole it has named no host, and a protocol without lines may be waiting for
 * its reply. So the bytes go on at once, unless they may yet be rewritten. */
static gboolean
advance (Inspector *inspector, GByteArray *out, GError **error)
{
  while (inspector->held->len > 0)
    {
      if (inspector->kind == STREAM_UNKNOWN)
        inspector->kind = classify (inspector);
      if (inspector->kind == STREAM_TLS)
        return feed_tls (inspector, out, error);
      if (inspector->kind == STREAM_HTTP)
        {
          if (!feed_http (inspector, out, error))
            return FALSE;
          if (inspector->kind == STREAM_HTTP)
            break;
          continue;
        }
      if (inspector->kind == STREAM_OTHER)
        stop_inspecting (inspector, out);
      else if (inspector->proxy_headers == NULL)
        pass_held (inspector, out);
      break;
    }
  return TRUE;
}

gboolean
inspector_feed (Inspector *inspector, const guint8 *data, gsize size, GByteArray *out,
                GError **error)
{
  g_byte_array_append (inspector->held, data, (guint) size);
  if (!advance (inspector, out, error))
    return FALSE;
  if (inspector->held->len <= MAX_HELD)
    return TRUE;

  /* A request has a space after its method; without one, this is merely a long word. */
  if (inspector->kind != STREAM_UNKNOWN || !inspector->in_line
      || memchr (inspector->held->data, ' ', inspector->held->len) != NULL)
    return vmctl_fail (error, INVALID_DATA, "its greeting is too long to check");
  stop_inspecting (inspector, out);
  return TRUE;
}
