/* Checks the server name in a TLS client's greeting, with a handshake that goes no further. */
#include "base/error.h"
#include "net/gateway/checks.h"
#include "net/rule.h"

#include <gnutls/gnutls.h>

#define SERVER_NAME_EXTENSION 0
/* The list's length, the name's type, and the name's length. */
#define SERVER_NAME_HEADER 5

struct TlsCheck
{
  const char *host;
  gnutls_session_t session;
  const GByteArray *stream;
  gsize position;
  gboolean passed;
  gboolean names_another;
};

static ssize_t
pull (gnutls_transport_ptr_t data, void *buffer, size_t size)
{
  TlsCheck *check = data;
  gsize count = MIN (size, check->stream->len - check->position);

  if (count == 0)
    {
      gnutls_transport_set_errno (check->session, EAGAIN);
      return -1;
    }
  memcpy (buffer, check->stream->data + check->position, count);
  check->position += count;
  return (ssize_t) count;
}

static ssize_t
discard (gnutls_transport_ptr_t data, const void *buffer, size_t size)
{
  return (ssize_t) size;
}

/* All that follows the header must be the name, which leaves no room for a second one. */
static int
on_extension (void *data, unsigned type, const unsigned char *body, unsigned size)
{
  TlsCheck *check = data;

  if (type != SERVER_NAME_EXTENSION)
    return 0;

  gsize length = size > SERVER_NAME_HEADER ? size - SERVER_NAME_HEADER : 0;
  g_autofree char *given =
      length > 0 ? g_strndup ((const char *) body + SERVER_NAME_HEADER, length) : g_strdup ("");
  g_autofree char *name =
      strlen (given) == length && g_str_is_ascii (given) ? vmctl_host_normalize (given) : NULL;

  check->names_another |=
      g_strcmp0 (name, check->host) != 0 || (gsize) (body[3] << 8 | body[4]) != length;
  return 0;
}

static int
on_greeting (gnutls_session_t session, unsigned type, unsigned when, unsigned incoming,
             const gnutls_datum_t *message)
{
  TlsCheck *check = gnutls_session_get_ptr (session);
  int status =
      gnutls_ext_raw_parse (check, on_extension, message, GNUTLS_EXT_RAW_FLAG_TLS_CLIENT_HELLO);

  check->passed =
      (status == 0 || status == GNUTLS_E_REQUESTED_DATA_NOT_AVAILABLE) && !check->names_another;
  return GNUTLS_E_USER_ERROR;
}

TlsCheck *
tls_check_new (const char *host)
{
  TlsCheck *check = g_new0 (TlsCheck, 1);
  int status = gnutls_init (&check->session, GNUTLS_SERVER | GNUTLS_NONBLOCK);

  g_assert (status == 0);
  check->host = host;
  gnutls_set_default_priority (check->session);
  gnutls_session_set_ptr (check->session, check);
  gnutls_transport_set_ptr (check->session, check);
  gnutls_transport_set_pull_function (check->session, pull);
  gnutls_transport_set_push_function (check->session, discard);
  gnutls_handshake_set_timeout (check->session, 0);
  gnutls_handshake_set_hook_function (check->session, GNUTLS_HANDSHAKE_CLIENT_HELLO,
                                      GNUTLS_HOOK_PRE, on_greeting);
  return check;
}

void
tls_check_free (TlsCheck *check)
{
  gnutls_deinit (check->session);
  g_free (check);
}

gboolean
tls_check_feed (TlsCheck *check, const GByteArray *stream, gboolean *whole, GError **error)
{
  int status = GNUTLS_E_AGAIN;

  /* GnuTLS also says "again" between the records of a greeting that has several. */
  check->stream = stream;
  for (gsize before = G_MAXSIZE; status == GNUTLS_E_AGAIN && check->position != before;)
    {
      before = check->position;
      status = gnutls_handshake (check->session);
    }
  *whole = check->passed;
  if (check->passed || status == GNUTLS_E_AGAIN)
    return TRUE;
  return vmctl_fail (error, INVALID_DATA, "%s",
                     check->names_another ? "its TLS server name is another host's"
                                          : "its TLS greeting can't be read");
}
