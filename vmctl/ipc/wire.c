/* The control channel's wire format. */
#include "ipc/wire.h"

#include <endian.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

VmctlBytes
vmctl_buffer_bytes (const VmctlBuffer *buffer)
{
  return (VmctlBytes){ buffer->memory != NULL ? buffer->memory + buffer->start : "",
                       buffer->end - buffer->start };
}

void
vmctl_buffer_append (VmctlBuffer *buffer, const void *data, size_t size)
{
  if (size == 0)
    return;
  if (size > buffer->capacity - buffer->end)
    {
      VmctlBytes held = vmctl_buffer_bytes (buffer);
      size_t capacity = 2 * (held.size + size);
      char *memory = malloc (capacity);

      if (memory == NULL)
        abort ();
      memcpy (memory, held.data, held.size);
      free (buffer->memory);
      *buffer = (VmctlBuffer){ memory, 0, held.size, capacity };
    }
  memcpy (buffer->memory + buffer->end, data, size);
  buffer->end += size;
}

void
vmctl_buffer_consume (VmctlBuffer *buffer, size_t size)
{
  buffer->start += size;
  if (buffer->start == buffer->end)
    buffer->start = buffer->end = 0;
}

void
vmctl_buffer_clear (VmctlBuffer *buffer)
{
  free (buffer->memory);
  *buffer = (VmctlBuffer){ 0 };
}

static uint32_t
read_number (const char *data)
{
  uint32_t number = 0;

  memcpy (&number, data, sizeof number);
  return le32toh (number);
}

void
vmctl_frame_append (VmctlBuffer *buffer, const VmctlFrame *frame)
{
  uint32_t header[] = { htole32 (frame->type), htole32 (frame->id),
                        htole32 ((uint32_t) frame->payload.size) };

  vmctl_buffer_append (buffer, header, sizeof header);
  vmctl_buffer_append (buffer, frame->payload.data, frame->payload.size);
}

long
vmctl_frame_parse (VmctlBytes bytes, size_t limit, VmctlFrame *frame)
{
  if (bytes.size < VMCTL_WIRE_HEADER_SIZE)
    return 0;

  uint32_t type = read_number (bytes.data);
  size_t size = read_number (bytes.data + 8);

  if (type < VMCTL_FRAME_CALL || type > VMCTL_FRAME_CLOSE || size > limit
      || (type == VMCTL_FRAME_CREDIT && size != sizeof (uint32_t)))
    return -1;
  if (bytes.size - VMCTL_WIRE_HEADER_SIZE < size)
    return 0;
  *frame = (VmctlFrame){ type,
                         read_number (bytes.data + 4),
                         { bytes.data + VMCTL_WIRE_HEADER_SIZE, size } };
  return (long) (VMCTL_WIRE_HEADER_SIZE + size);
}

uint32_t
vmctl_frame_credit (const VmctlFrame *frame)
{
  return read_number (frame->payload.data);
}

void
vmctl_fields_add (VmctlBuffer *fields, const char *key, const char *value)
{
  vmctl_buffer_append (fields, key, strlen (key));
  vmctl_buffer_append (fields, "=", 1);
  vmctl_buffer_append (fields, value, strlen (value) + 1);
}

void
vmctl_fields_add_number (VmctlBuffer *fields, const char *key, int64_t value)
{
  char text[24];

  snprintf (text, sizeof text, "%" PRId64, value);
  vmctl_fields_add (fields, key, text);
}

const char *
vmctl_fields_next (VmctlBytes *fields, const char *key)
{
  size_t key_length = strlen (key);
  const char *end = NULL;

  while ((end = memchr (fields->data, '\0', fields->size)) != NULL)
    {
      const char *field = fields->data;

      fields->size -= (size_t) (end + 1 - field);
      fields->data = end + 1;
      if (strncmp (field, key, key_length) == 0 && field[key_length] == '=')
        return field + key_length + 1;
    }
  return NULL;
}

const char *
vmctl_fields_get (VmctlBytes fields, const char *key)
{
  return vmctl_fields_next (&fields, key);
}

int64_t
vmctl_fields_number (VmctlBytes fields, const char *key)
{
  const char *text = vmctl_fields_get (fields, key);

  return text != NULL ? strtoll (text, NULL, 10) : 0;
}
