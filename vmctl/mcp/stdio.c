/* The transport on standard input and output: one message a line, and one client. */
#include "mcp/mcp.h"

#include "base/fd.h"

#include <errno.h>
#include <glib-unix.h>

/* The line so far. It stops growing once it is longer than a message may be. */
static GString *line;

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
take_line (Server *server)
{
  g_autoptr (JsonObject) response = NULL;
  g_auto (Request) request = { NULL };
  GCancellable *pending = NULL;

  if (line->len > MCP_MAX_MESSAGE)
    response = protocol_new_error (NULL, VMCTL_RPC_INVALID_REQUEST, MCP_TOO_LARGE);
  else if (strspn (line->str, " \t\r") < line->len)
    response = protocol_parse (line->str, line->len, &request);
  if (response == NULL && request.method != NULL)
    response = protocol_answer (server, "", &request, send_response, server, &pending);
  send_response (response, server);
  g_string_truncate (line, 0);
}

static gboolean
on_input (int fd, GIOCondition condition, gpointer data)
{
  Server *server = data;
  char block[65536];
  ssize_t count = read (fd, block, sizeof block);

  if (count < 0 && (errno == EAGAIN || errno == EINTR))
    return G_SOURCE_CONTINUE;
  for (ssize_t i = 0; i < count; i++)
    if (block[i] == '\n')
      take_line (server);
    else if (line->len <= MCP_MAX_MESSAGE)
      g_string_append_c (line, block[i]);
  if (count > 0)
    return G_SOURCE_CONTINUE;
  take_line (server);
  server->is_ending = TRUE;
  return G_SOURCE_REMOVE;
}

void
stdio_serve (Server *server)
{
  line = g_string_new (NULL);
  g_unix_fd_add (STDIN_FILENO, G_IO_IN | G_IO_HUP, on_input, server);
}
