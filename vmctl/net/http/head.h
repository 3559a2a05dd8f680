/* The head of a request or a response, in any version of HTTP. */
#pragma once

#include <libsoup/soup.h>

#define HTTP_MAX_HEAD (80u << 10)
/* What each field counts for beside its text, since tiny ones take many times their size to hold.
 */
#define HTTP_FIELD_OVERHEAD 32
#define HTTP_UNKNOWN_LENGTH (-1)

typedef struct
{
  /* Of a request. */
  char *method;
  char *authority; /* From a whole URL or HTTP/2, or NULL. A Host field stays among the fields. */
  char *target;    /* The path and query, or "*". Empty for CONNECT. */

  /* Of a response. */
  guint status;
  char *phrase; /* May be NULL. */

  SoupMessageHeaders *fields;
  gint64 length;     /* Of the body. A head is sent with this length, and none among its fields. */
  gboolean upgrades; /* It asks for another protocol, or agrees to one. */
  gboolean is_last;  /* No message follows it on an HTTP/1 connection. */
  gboolean is_old;   /* It came as HTTP/1.0. */
} HttpHead;

/* With no fields, and an unknown length. */
HttpHead *http_head_new (void);
HttpHead *http_head_ref (HttpHead *head);
void http_head_unref (HttpHead *head);

SoupMessageHeaders *http_fields_new (void);
gboolean http_is_token (const char *text, gsize size);
/* Whether @text has no control character but tabs. */
gboolean http_is_field_value (const char *text, gsize size);

/* Sets the length of @head from its Content-Length, if it has one. FALSE if that is not one number,
 * which only a response may repeat. */
gboolean http_head_read_length (HttpHead *head);
/* Whether each host that the @request names is @host. Unless @port is 0, no other port may be named
 * either. */
gboolean http_head_is_for (const HttpHead *request, const char *host, guint16 port);
/* Whether @head is sent with a Content-Length. An empty GET or HEAD request has none. */
gboolean http_head_states_length (const HttpHead *head, gboolean is_response);
gboolean http_response_has_body (const char *method, guint status);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (HttpHead, http_head_unref)
