/* An HTTP connection of either version, as a server or as a client, on the default main context.
 *
 * Each request and its response are a stream, which has an owner. The calls on a stream only queue
 * things. The connection does the work later, and then tells the owners of the streams that have
 * changed, so no callback runs within such a call. Memory stays bounded as long as an owner sends
 * only while its stream has room: a peer is read only as fast as its bytes are consumed. */
#pragma once

#include "net/http/head.h"
#include "net/http/link.h"

/* Of all connections together. */
#define HTTP_MAX_STREAMS 2048

typedef struct HttpConnection HttpConnection;
typedef struct HttpCodec HttpCodec;

typedef struct
{
  HttpHead *head; /* NULL until it has come, or been given. */
  HttpBuffer body;
  SoupMessageHeaders *trailers; /* May be NULL. */
  gboolean is_whole;            /* Nothing will be added. */
} HttpMessage;

typedef struct
{
  HttpMessage in;
  HttpMessage out;
  char *failure;        /* Why the response can't be received, or sent. */
  gboolean was_refused; /* The server has not acted on the request: it says so, or never got it. */
  gboolean needs_http1; /* It has refused the request for its version. */
  gboolean was_stale;   /* A connection that had served before ended without an answer. */
  void (*on_change) (gpointer owner);
  gpointer owner;

  /* For the connection. */
  HttpConnection *connection; /* NULL once that has finished with the stream. */
  gboolean is_released;
  gboolean is_changed;
  gboolean head_sent;
  gboolean end_sent;
  gboolean continue_sent;
  gboolean reset_sent;
  gint32 id;
  gsize consumed; /* Since the peer was last told. */
  guint64 received;
} HttpStream;

typedef struct
{
  /* For a server: a request's head has come. Must give @stream an owner, or release it. */
  void (*on_request) (HttpStream *stream, gpointer data);
  /* For a server: the client has sent something that is no valid request. */
  void (*on_unreadable) (const char *problem, gpointer data);
  /* The connection is about to be freed. */
  void (*on_close) (HttpConnection *connection, gpointer data);
} HttpEvents;

struct HttpConnection
{
  GSource source;
  HttpLink *link;
  const HttpEvents *events;
  gpointer data;
  const HttpCodec *codec; /* NULL until the version is known. */
  gpointer codec_state;
  GQueue streams;
  guint64 begun;     /* How many streams it has had. */
  gboolean is_spent; /* It begins no further stream. */
  gboolean is_done;  /* It closes once all is sent. */
  char *failure;     /* It closes at once, and its streams fail with this. */
  gpointer fd_tag;
  guint idle_timer;
};

/* Both take @link. A server tells the version from the client's first bytes. A client speaks
 * HTTP/2 if TLS has chosen that, or with @assumes_http2. */
HttpConnection *http_connection_serve (HttpLink *link, const HttpEvents *events, gpointer data);
HttpConnection *http_connection_dial (HttpLink *link, gboolean assumes_http2,
                                      const HttpEvents *events, gpointer data);
void http_connection_fail (HttpConnection *connection, const char *reason);
gboolean http_connection_is_http2 (const HttpConnection *connection);

/* For a client. A new connection takes one stream at once, and others once it has room. */
gboolean http_connection_has_room (const HttpConnection *connection);
HttpStream *http_connection_open_stream (HttpConnection *connection, HttpHead *request);

/* How many streams exist. */
guint http_stream_count (void);
/* Keeps a reference to @head. */
void http_stream_send_head (HttpStream *stream, HttpHead *head);
gboolean http_stream_has_room (const HttpStream *stream);
void http_stream_send (HttpStream *stream, const void *data, gsize size);
/* Takes @trailers, which may be NULL. */
void http_stream_end (HttpStream *stream, SoupMessageHeaders *trailers);
/* Drops bytes from the start of the body that has come. */
void http_stream_consume (HttpStream *stream, gsize size);
/* The owner's last call. A server's response is still sent, and visibly cut off unless it is whole.
 * A client's request is cancelled, unless it is over. */
void http_stream_release (HttpStream *stream);
