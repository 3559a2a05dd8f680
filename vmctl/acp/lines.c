/* Splits input into lines, and queues output. */
#include "acp/lines.h"

#include "acp/message.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

static void
end_line (VmctlAcpReader *reader, VmctlAcpLineFunc func, gpointer data)
{
  if (reader->is_too_long)
    func (data, NULL, 0);
  else if (reader->line != NULL && strspn (reader->line->str, " \t\r") < reader->line->len)
    func (data, reader->line->str, reader->line->len);
  vmctl_acp_reader_clear (reader);
}

gboolean
vmctl_acp_reader_read (VmctlAcpReader *reader, int fd, VmctlAcpLineFunc func, gpointer data)
{
  char block[65536];
  ssize_t count = read (fd, block, sizeof block);

  if (count < 0 && (errno == EINTR || errno == EAGAIN))
    return TRUE;
  if (count <= 0)
    {
      end_line (reader, func, data);
      return FALSE;
    }
  for (const char *at = block; at < block + count;)
    {
      const char *end = memchr (at, '\n', (gsize) (block + count - at));
      gssize size = (end != NULL ? end : block + count) - at;

      if (reader->line == NULL)
        reader->line = g_string_new (NULL);
      reader->is_too_long |= reader->line->len + (gsize) size > VMCTL_ACP_MAX_LINE;
      if (!reader->is_too_long)
        g_string_append_len (reader->line, at, size);
      if (end != NULL)
        end_line (reader, func, data);
      at += size + 1;
    }
  return TRUE;
}

void
vmctl_acp_reader_clear (VmctlAcpReader *reader)
{
  if (reader->line != NULL)
    g_string_free (reader->line, TRUE);
  *reader = (VmctlAcpReader){ 0 };
}

void
vmctl_acp_writer_add (VmctlAcpWriter *writer, const char *line)
{
  g_queue_push_tail (&writer->lines, g_strdup (line));
  writer->waiting += strlen (line);
}

/* A pipe that is writable has room for PIPE_BUF bytes. */
gboolean
vmctl_acp_writer_write (VmctlAcpWriter *writer, int fd)
{
  while (writer->waiting > 0 && poll (&(struct pollfd){ fd, POLLOUT }, 1, 0) > 0)
    {
      const char *rest = (const char *) g_queue_peek_head (&writer->lines) + writer->sent;
      ssize_t count = write (fd, rest, strnlen (rest, PIPE_BUF));

      if (count < 0)
        return errno == EINTR || errno == EAGAIN;
      writer->waiting -= (gsize) count;
      writer->sent = rest[count] != '\0' ? writer->sent + (gsize) count : 0;
      if (rest[count] == '\0')
        g_free (g_queue_pop_head (&writer->lines));
    }
  return TRUE;
}

void
vmctl_acp_writer_clear (VmctlAcpWriter *writer)
{
  g_queue_clear_full (&writer->lines, g_free);
  *writer = (VmctlAcpWriter){ 0 };
}
