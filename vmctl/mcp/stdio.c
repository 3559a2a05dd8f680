/* The transport on standard input and output: one message a line, and one client. */
#include "mcp/mcp.h"

#include "base/fd.h"

#include <errno.h>
#include <glib-unix.h>

typedef struct
{
  Server *server;
  GString *line;
  gboolean is_skipping; /* The rest of a line that is too long. */
} Reader;

static void
send_response (JsonObject *response, gpointer server)
{
  g_autofree char *text = response != NULL ? vmctl_json_print (response, VMCTL_JSON_LINE) : NULL;

  if (text != NULL
      && !(vmctl_write_all (STDOUT_FILENO, text, strlen (text))
           && vmctl_write_all (STDOUT_FILENO, "\n", 1)))
    ((Server *) server)->is_ending = TRUE;
}

static void
take_line (Reader *reader)
{
  g_autoptr (JsonObject) response = NULL;
  g_autoptr (Request) request = NULL;
  GCancellable *pending = NULL;

  if (reader->is_skipping)
    response = protocol_new_error (NULL, MCP_INVALID_REQUEST, MCP_TOO_LARGE);
  else if (strspn (reader->line->str, " \t\r") < reader->line->len)
    request = protocol_parse (reader->line->str, reader->line->len, &response);
  if (request != NULL)
    response =
        protocol_answer (reader->server, "", request, send_response, reader->server, &pending);
  send_response (response, reader->server);
  g_string_truncate (reader->line, 0);
  reader->is_skipping = FALSE;
}

static gboolean
on_input (int fd, GIOCondition condition, gpointer data)
{
  Reader *reader = data;
  char block[65536];
  ssize_t count = read (fd, block, sizeof block);

  if (count < 0 && (errno == EAGAIN || errno == EINTR))
    return G_SOURCE_CONTINUE;
  for (ssize_t i = 0; i < count; i++)
    if (block[i] == '\n')
      take_line (reader);
    else if (reader->line->len < MCP_MAX_MESSAGE)
      g_string_append_c (reader->line, block[i]);
    else
      reader->is_skipping = TRUE;
  if (count > 0)
    return G_SOURCE_CONTINUE;
  take_line (reader);
  reader->server->is_ending = TRUE;
  return G_SOURCE_REMOVE;
}

void
stdio_serve (Server *server)
{
  static Reader reader;

  reader = (Reader){ server, g_string_new (NULL) };
  g_unix_fd_add (STDIN_FILENO, G_IO_IN | G_IO_HUP, on_input, &reader);
}
