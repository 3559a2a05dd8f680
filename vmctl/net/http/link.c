/* The bytes of one connection, with or without TLS. */
#include "net/http/link.h"

#include "net/http/head.h"

#include <errno.h>
#include <glib-unix.h>
#include <sys/socket.h>

#define TLS_HANDSHAKE_RECORD 22
/* More than a head may have, so that a reader can tell when one is too long. */
#define ENOUGH (HTTP_MAX_HEAD + 1)

static const gnutls_datum_t protocols[] = { { (unsigned char *) "h2", 2 },
                                            { (unsigned char *) "http/1.1", 8 } };

static void
start_tls (HttpLink *link, unsigned role, gboolean offers_http2)
{
  int status = gnutls_init (&link->tls, role | GNUTLS_NONBLOCK | GNUTLS_NO_SIGNAL);

  g_assert (status == 0);
  gnutls_set_default_priority (link->tls);
  gnutls_credentials_set (link->tls, GNUTLS_CRD_CERTIFICATE, link->credentials);
  gnutls_alpn_set_protocols (link->tls, protocols + !offers_http2, offers_http2 ? 2 : 1,
                             GNUTLS_ALPN_SERVER_PRECEDENCE);
  gnutls_handshake_set_timeout (link->tls, 0);
  gnutls_transport_set_int (link->tls, link->fd);
  link->state = HTTP_LINK_HANDSHAKE;
}

HttpLink *
http_link_new_server (int fd, gnutls_certificate_credentials_t credentials)
{
  g_unix_set_fd_nonblocking (fd, TRUE, NULL);
  return g_memdup2 (&(HttpLink){ fd, HTTP_LINK_UNKNOWN, credentials }, sizeof (HttpLink));
}

HttpLink *
http_link_new_client (int fd, gnutls_certificate_credentials_t credentials, const char *name,
                      gboolean offers_http2)
{
  HttpLink *link = http_link_new_server (fd, credentials);

  link->state = HTTP_LINK_OPEN;
  if (credentials == NULL)
    return link;
  link->name = g_strdup (name);
  start_tls (link, GNUTLS_CLIENT, offers_http2);
  gnutls_session_set_verify_cert (link->tls, link->name, 0);
  if (!g_hostname_is_ip_address (name))
    gnutls_server_name_set (link->tls, GNUTLS_NAME_DNS, name, strlen (name));
  return link;
}

void
http_link_free (HttpLink *link)
{
  g_clear_pointer (&link->tls, gnutls_deinit);
  close (link->fd);
  http_buffer_clear (&link->in);
  http_buffer_clear (&link->out);
  g_free (link->name);
  g_free (link);
}

static void
look_at_first_byte (HttpLink *link)
{
  guint8 first = 0;

  if (recv (link->fd, &first, 1, MSG_PEEK) < 0 && (errno == EAGAIN || errno == EINTR))
    return;
  link->state = HTTP_LINK_OPEN;
  if (first == TLS_HANDSHAKE_RECORD)
    start_tls (link, GNUTLS_SERVER, TRUE);
}

static void
shake_hands (HttpLink *link)
{
  int status = gnutls_handshake (link->tls);

  if (status == 0)
    link->state = HTTP_LINK_OPEN;
  else if (gnutls_error_is_fatal (status))
    {
      link->tls_error = status;
      link->state = HTTP_LINK_FAILED;
      gnutls_alert_send_appropriate (link->tls, status);
    }
}

/* 0 at the end, and -1 if nothing is there yet. Many peers close without a word to TLS. */
static ssize_t
read_block (HttpLink *link, char *block)
{
  if (link->tls == NULL)
    {
      ssize_t count = recv (link->fd, block, HTTP_BLOCK, 0);

      return count >= 0 || errno == EAGAIN || errno == EINTR ? count : 0;
    }

  ssize_t count = gnutls_record_recv (link->tls, block, HTTP_BLOCK);

  /* A peer that asks for a second handshake, usually for a client's certificate, waits for it. */
  if (count >= 0 || (!gnutls_error_is_fatal ((int) count) && count != GNUTLS_E_REHANDSHAKE))
    return MAX (count, -1);
  link->tls_error = (int) count;
  return 0;
}

void
http_link_receive (HttpLink *link)
{
  char block[HTTP_BLOCK];

  if (link->state == HTTP_LINK_UNKNOWN)
    look_at_first_byte (link);
  if (link->state == HTTP_LINK_HANDSHAKE)
    shake_hands (link);
  while (link->state == HTTP_LINK_OPEN && !link->ended && http_buffer_size (&link->in) < ENOUGH)
    {
      ssize_t count = read_block (link, block);

      if (count < 0)
        break;
      link->ended = count == 0;
      link->moved += (guint64) count;
      http_buffer_add (&link->in, block, (gsize) count);
    }
}

/* After a failure, what the peer has sent can still be read: a server may refuse an upload early.
 */
void
http_link_send (HttpLink *link)
{
  while (link->state == HTTP_LINK_OPEN && http_buffer_size (&link->out) > 0)
    {
      const char *data = http_buffer_data (&link->out);
      gsize size = http_buffer_size (&link->out);
      ssize_t count = (ssize_t) size;

      if (!link->is_shut)
        count = link->tls != NULL ? gnutls_record_send (link->tls, data, size)
                                  : send (link->fd, data, size, MSG_NOSIGNAL);
      if (count < 0
          && (link->tls != NULL ? !gnutls_error_is_fatal ((int) count)
                                : errno == EAGAIN || errno == EINTR))
        break;
      link->is_shut |= count < 0;
      link->moved += (guint64) MAX (count, 0);
      http_buffer_drop (&link->out, (gsize) MAX (count, 0));
    }
}

void
http_link_shut (HttpLink *link)
{
  if (!link->is_shut && link->tls != NULL && link->state == HTTP_LINK_OPEN)
    gnutls_bye (link->tls, GNUTLS_SHUT_WR);
  link->is_shut = TRUE;
  shutdown (link->fd, SHUT_WR);
}

GIOCondition
http_link_get_wait (const HttpLink *link)
{
  if (link->state == HTTP_LINK_HANDSHAKE)
    return gnutls_record_get_direction (link->tls) == 1 ? G_IO_OUT : G_IO_IN;
  return (!link->ended && http_buffer_size (&link->in) < ENOUGH ? G_IO_IN : 0)
         | (http_buffer_size (&link->out) > 0 ? G_IO_OUT : 0);
}

gboolean
http_link_chose_http2 (const HttpLink *link)
{
  gnutls_datum_t chosen = { NULL };

  return link->tls != NULL && gnutls_alpn_get_selected_protocol (link->tls, &chosen) == 0
         && chosen.size == protocols[0].size;
}

char *
http_link_describe_error (const HttpLink *link)
{
  gnutls_datum_t text = { NULL };

  if (link->tls_error == 0 || link->tls_error == GNUTLS_E_PREMATURE_TERMINATION
      || link->tls_error == GNUTLS_E_PULL_ERROR || link->tls_error == GNUTLS_E_PUSH_ERROR)
    return NULL;
  if (link->tls_error == GNUTLS_E_FATAL_ALERT_RECEIVED)
    return g_strconcat ("TLS alert: ", gnutls_alert_get_name (gnutls_alert_get (link->tls)), NULL);
  if (link->tls_error != GNUTLS_E_CERTIFICATE_VERIFICATION_ERROR
      || gnutls_certificate_verification_status_print (
             gnutls_session_get_verify_cert_status (link->tls), GNUTLS_CRT_X509, &text, 0)
             < 0)
    return g_strdup (gnutls_strerror (link->tls_error));

  char *copy = g_strchomp (g_strdup ((const char *) text.data));

  gnutls_free (text.data);
  return copy;
}
