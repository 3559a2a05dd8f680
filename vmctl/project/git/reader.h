/* Takes apart git's binary files, which a guest may have written. After a read past the end, all
 * further ones fail too, so a parser need check only once. */
#pragma once

#include <glib.h>

typedef struct
{
  const guchar *next;
  gsize left;
  gboolean failed;
} VmctlGitReader;

/* The next @count bytes, or NULL if there are fewer. */
static inline const guchar *
vmctl_git_take (VmctlGitReader *reader, guint64 count)
{
  const guchar *bytes = reader->next;

  reader->failed |= bytes == NULL || count > reader->left;
  if (reader->failed)
    return NULL;
  reader->next += count;
  reader->left -= count;
  return bytes;
}

static inline VmctlGitReader
vmctl_git_reader_at (GBytes *bytes, guint64 offset)
{
  VmctlGitReader reader = { g_bytes_get_data (bytes, NULL), g_bytes_get_size (bytes) };

  vmctl_git_take (&reader, offset);
  return reader;
}

/* A number of @size bytes, the highest first. */
static inline guint64
vmctl_git_take_number (VmctlGitReader *reader, gsize size)
{
  const guchar *bytes = vmctl_git_take (reader, size);
  guint64 number = 0;

  for (gsize i = 0; bytes != NULL && i < size; i++)
    number = number << 8 | bytes[i];
  return number;
}

static inline guint64
vmctl_git_take_varint (VmctlGitReader *reader)
{
  guint64 byte = vmctl_git_take_number (reader, 1);
  guint64 value = byte & 0x7f;

  while (byte & 0x80)
    {
      reader->failed |= value >> 56 != 0;
      byte = vmctl_git_take_number (reader, 1);
      value = (value + 1) << 7 | (byte & 0x7f);
    }
  return value;
}
