/* A queue of bytes. */
#include "net/http/buffer.h"

#include <string.h>

void
http_buffer_clear (HttpBuffer *buffer)
{
  g_clear_pointer (&buffer->bytes, g_byte_array_unref);
  buffer->start = 0;
}

gsize
http_buffer_size (const HttpBuffer *buffer)
{
  return buffer->bytes != NULL ? buffer->bytes->len - buffer->start : 0;
}

const char *
http_buffer_data (const HttpBuffer *buffer)
{
  return buffer->bytes != NULL ? (const char *) buffer->bytes->data + buffer->start : "";
}

gboolean
http_buffer_is_full (const HttpBuffer *buffer)
{
  return http_buffer_size (buffer) >= HTTP_BLOCK;
}

void
http_buffer_add (HttpBuffer *buffer, const void *data, gsize size)
{
  if (size == 0)
    return;
  if (buffer->bytes == NULL)
    buffer->bytes = g_byte_array_new ();
  if (buffer->start > http_buffer_size (buffer))
    {
      g_byte_array_remove_range (buffer->bytes, 0, buffer->start);
      buffer->start = 0;
    }
  g_byte_array_append (buffer->bytes, data, (guint) size);
}

void
http_buffer_print (HttpBuffer *buffer, const char *format, ...)
{
  va_list arguments;

  va_start (arguments, format);

  g_autofree char *text = g_strdup_vprintf (format, arguments);

  va_end (arguments);
  http_buffer_add (buffer, text, strlen (text));
}

/* An empty buffer holds no memory, since many connections may be idle. */
void
http_buffer_drop (HttpBuffer *buffer, gsize size)
{
  buffer->start += (guint) size;
  if (http_buffer_size (buffer) == 0)
    http_buffer_clear (buffer);
}
