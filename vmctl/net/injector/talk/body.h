/* Takes a copy of a body as it passes, undoes its compression and framing, and gives the JSON
 * messages in it. */
#pragma once

#include "net/injector/talk/slice.h"

typedef enum
{
  BODY_WHOLE,     /* One message. */
  BODY_REPLY,     /* JSON values, server-sent events or AWS's event stream, by its first byte. */
  BODY_WEBSOCKET, /* In either direction. */
} BodyKind;

typedef struct Body Body;

/* What all bodies hold together. All zeros make an empty one. */
typedef struct
{
  gsize bytes;
  guint decoders;
} BodyStock;

/* Gets each message, or with a @problem the reason why one can't be read. */
typedef void (*BodyFunc) (Slice message, const char *problem, gpointer data);

/* @coding is the Content-Encoding, or NULL. @stock outlives the body. */
Body *body_new (BodyKind kind, const char *coding, BodyStock *stock, BodyFunc func, gpointer data);
void body_free (Body *body);

void body_feed (Body *body, const void *data, gsize size);
/* Gives what is left, however the body ended. */
void body_end (Body *body);
