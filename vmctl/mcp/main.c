/* vmctl-mcp, which `vmctl mcp` becomes: reads the limits, and serves until the client or a signal
 * ends it. */
#include "mcp/mcp.h"

#include "base/crypto.h"
#include "base/error.h"
#include "base/program.h"
#include "base/units.h"
#include "cli/output.h"

#include <glib-unix.h>
#include <locale.h>

#define MIN_TOKEN_LENGTH 16

static const Flags *const given = &given_flags;

static gboolean
parse_flags (char **argv, GError **error)
{
  g_autoptr (GError) wrong = NULL;
  g_auto (GStrv) arguments =
      flags_parse ("mcp", NULL, MCP_SUMMARY, VMCTL_FOR_MCP, mcp_flags, argv, &wrong);

  if (arguments == NULL)
    return vmctl_fail (error, INVALID_ARGUMENT, "%s\n--help lists the options.", wrong->message);
  if (arguments[0] != NULL)
    return vmctl_fail (error, INVALID_ARGUMENT,
                       "unexpected argument '%s'\n--help lists the options.", arguments[0]);
  return given->mcp.max_sessions > 0
         || vmctl_fail (error, INVALID_ARGUMENT, "--max-sessions allows no VM\nGive 1 or more.");
}

/* Tries each agent's settings, so that a mistake shows now, to the user, and not later to the
 * client. */
static gboolean
set_limits (Server *server, GError **error)
{
  g_auto (GStrv) tools = given->mcp.tools != NULL ? g_strsplit (given->mcp.tools, ",", -1) : NULL;

  server->agents =
      given->mcp.agents != NULL ? given->mcp.agents : g_strdupv ((GStrv) VMCTL_ARGV ("shell"));
  for (GStrv agent = server->agents; *agent != NULL; agent++)
    {
      g_autoptr (VmctlOptions) options = sessions_new_options (*agent);
      g_autoptr (JsonNode) settings = vmctl_client_plan (server->client, options, error);

      if (settings == NULL)
        return FALSE;
    }
  server->tools = catalog_new (server, (const char *const *) tools, error);
  return server->tools != NULL;
}

static gboolean
serve_http (Server *server, GError **error)
{
  const char *chosen = g_getenv (VMCTL_MCP_TOKEN);
  g_autofree char *token = chosen != NULL ? g_strstrip (g_strdup (chosen)) : vmctl_random_hex (24);
  guint64 port = 0;

  if (!g_ascii_string_to_unsigned (given->mcp.http, 10, 0, G_MAXUINT16, &port, NULL))
    return vmctl_fail (error, INVALID_ARGUMENT,
                       "--http: '%s' is not a port\nGive a number; 0 picks a free one.",
                       given->mcp.http);
  if (strlen (token) < MIN_TOKEN_LENGTH)
    return vmctl_fail (
        error, INVALID_ARGUMENT,
        "$" VMCTL_MCP_TOKEN
        " is too easy to guess\nGive at least %d characters, or unset it to have one made.",
        MIN_TOKEN_LENGTH);
  port = http_serve (server, (guint16) port, token, error);
  if (port == 0)
    return FALSE;
  printf (given->json ? "{\"url\":\"http://127.0.0.1:%d/mcp\"" : "http://127.0.0.1:%d/mcp\n",
          (int) port);
  if (chosen == NULL)
    printf (given->json ? ",\"token\":\"%s\"" : VMCTL_MCP_TOKEN "=%s\n", token);
  fputs (given->json ? "}\n" : "", stdout);
  fflush (stdout);
  return TRUE;
}

static gboolean
end_idle (gpointer server)
{
  sessions_end (server, NULL, TRUE);
  return G_SOURCE_CONTINUE;
}

static gboolean
watch_idle (Server *server, GError **error)
{
  const char *fallback = given->mcp.http != NULL ? MCP_HTTP_IDLE : "0";

  if (!vmctl_parse_time (given->mcp.idle != NULL ? given->mcp.idle : fallback, &server->idle,
                         error))
    return FALSE;
  if (server->idle > 0)
    g_timeout_add_seconds ((guint) CLAMP (server->idle / 10, 1, 60), end_idle, server);
  return TRUE;
}

static void
on_progress (VmctlProgressKind kind, const char *text, double fraction, gpointer data)
{
  if (!given->quiet && (kind == VMCTL_PROGRESS_NOTICE || kind == VMCTL_PROGRESS_STEP))
    output_message ("%s", text);
}

static gboolean
on_signal (gpointer server)
{
  ((Server *) server)->is_ending = TRUE;
  return G_SOURCE_CONTINUE;
}

int
main (int argc, char **argv)
{
  static Server server;
  g_autoptr (GError) error = NULL;

  setlocale (LC_ALL, "");
  signal (SIGPIPE, SIG_IGN);
  server =
      (Server){ vmctl_client_new (NULL), .sessions = g_hash_table_new (g_str_hash, g_str_equal),
                .calls = g_ptr_array_new () };
  vmctl_client_set_progress (server.client, on_progress, NULL, NULL);
  if (!parse_flags (argv, &error) || !set_limits (&server, &error) || !watch_idle (&server, &error)
      || (given->mcp.http != NULL && !serve_http (&server, &error)))
    {
      output_message ("%s", error->message);
      return vmctl_error_is (error, INVALID_ARGUMENT) ? EXIT_USAGE : 1;
    }
  if (given->mcp.http == NULL)
    stdio_serve (&server);
  g_unix_signal_add (SIGINT, on_signal, &server);
  g_unix_signal_add (SIGTERM, on_signal, &server);
  while (!server.is_ending)
    g_main_context_iteration (NULL, TRUE);

  protocol_dismiss (&server, NULL);
  while (server.calls->len > 0)
    g_main_context_iteration (NULL, TRUE);
  sessions_await (&server);
  return 0;
}
