/* What a connection and the code for one version of HTTP know of each other. */
#pragma once

#include "net/http/connection.h"

struct HttpCodec
{
  gpointer (*new_state) (HttpConnection *connection);
  void (*free_state) (HttpConnection *connection);
  /* Moves what it can between the link's buffers and the streams. */
  void (*advance) (HttpConnection *connection);
  guint (*get_capacity) (const HttpConnection *connection);
};

extern const HttpCodec http1_codec;
extern const HttpCodec http2_codec;

gboolean http_connection_is_server (const HttpConnection *connection);
HttpStream *http_connection_add_stream (HttpConnection *connection);
/* The connection has finished with @stream. @failure counts only if its response is not over. */
void http_stream_finish (HttpStream *stream, const char *failure);

/* Adds to the body that has come, unless nobody wants it. */
void http_stream_deliver (HttpStream *stream, const void *data, gsize size);
/* Whether a client waits for leave to send its body, and should get that now. TRUE only once. */
gboolean http_stream_take_continue (HttpStream *stream);
/* Whether @name and @value make a field that any version can carry. */
gboolean http_field_is_valid (const char *name, const char *value);
