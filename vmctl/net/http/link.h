/* The bytes of one connection, with or without TLS. No call waits. */
#pragma once

#include "net/http/buffer.h"

#include <gnutls/gnutls.h>

typedef enum
{
  HTTP_LINK_UNKNOWN, /* The client's first byte will tell whether it speaks TLS. */
  HTTP_LINK_HANDSHAKE,
  HTTP_LINK_OPEN,
  HTTP_LINK_FAILED, /* The handshake has. */
} HttpLinkState;

typedef struct
{
  int fd;
  HttpLinkState state;
  gnutls_certificate_credentials_t credentials;
  gnutls_session_t tls; /* NULL without TLS. */
  char *name;           /* That the server's certificate must have. */
  int tls_error;        /* GnuTLS's code for what ended the link, or 0. */
  HttpBuffer in;
  HttpBuffer out;
  guint64 moved;    /* How many bytes have come and gone. */
  gboolean ended;   /* Nothing more will come. */
  gboolean is_shut; /* Nothing more can be sent, and what is queued is dropped. */
} HttpLink;

/* Both take @fd. @credentials must outlive the link. */
HttpLink *http_link_new_server (int fd, gnutls_certificate_credentials_t credentials);
/* With NULL @credentials there is no TLS. */
HttpLink *http_link_new_client (int fd, gnutls_certificate_credentials_t credentials,
                                const char *name, gboolean offers_http2);
void http_link_free (HttpLink *link);

/* Goes on with the handshake, and then reads until enough is waiting. */
void http_link_receive (HttpLink *link);
void http_link_send (HttpLink *link);
/* Tells the peer that all has been sent. */
void http_link_shut (HttpLink *link);
/* What to wait for on the descriptor. */
GIOCondition http_link_get_wait (const HttpLink *link);

gboolean http_link_chose_http2 (const HttpLink *link);
/* What went wrong with TLS, for people, or NULL. */
char *http_link_describe_error (const HttpLink *link);
