/* A queue of bytes, from whose start they can be dropped without moving the rest each time. */
#pragma once

#include <glib.h>

/* What is read, written or passed on at a time. A buffer that holds this much counts as full. */
#define HTTP_BLOCK 65536u

/* All zeros make an empty one. */
typedef struct
{
  GByteArray *bytes;
  guint start;
} HttpBuffer;

void http_buffer_clear (HttpBuffer *buffer);
gsize http_buffer_size (const HttpBuffer *buffer);
const char *http_buffer_data (const HttpBuffer *buffer);
gboolean http_buffer_is_full (const HttpBuffer *buffer);

void http_buffer_add (HttpBuffer *buffer, const void *data, gsize size);
void http_buffer_print (HttpBuffer *buffer, const char *format, ...) G_GNUC_PRINTF (2, 3);
void http_buffer_drop (HttpBuffer *buffer, gsize size);
