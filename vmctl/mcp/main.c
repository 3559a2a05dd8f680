/* vmctl-mcp, which `vmctl mcp` becomes: reads the limits, and serves until the client or a signal
 * ends it. */
#include "mcp/mcp.h"

#include "base/crypto.h"
#include "base/error.h"
#include "base/program.h"
#include "base/units.h"

#include <glib-unix.h>
#include <locale.h>
#include <stdio.h>

#define TOKEN_VARIABLE "VMCTL_MCP_TOKEN"
#define MIN_TOKEN_LENGTH 16
#define DEFAULT_SESSIONS 4
#define DEFAULT_IDLE "15m"
#define EXIT_USAGE 2

/* The flags of `vmctl session start` that every session gets. */
static const struct
{
  const char *key;
  const char *value_name;
  const char *help;
} session_flags[] = {
  { "project", "DIR", "The folder that sessions see (default: none)" },
  { "share", "MODE", "live (default); review, on a copy; or ro" },
  { "hide", "GLOB", "Keep these files from them" },
  { "allow", "RULE", "What they may reach (default: only what their agent allows)" },
  { "deny", "RULE", "Keep them from those, whatever is allowed" },
  { "secret", "NAME@HOST", "Give them a stand-in for $NAME" },
  { "env", "NAME=VALUE", "Set a variable in them" },
  { "profile", "NAME", "standard (default), or strict" },
  { "timeout", "TIME", "End each after this long" },
  { "cpus", "N", "The CPUs of each VM" },
  { "memory", "SIZE", "The memory of each VM" },
};

static struct
{
  GStrv session[G_N_ELEMENTS (session_flags)];
  char *http;
  char *tools;
  GStrv agents;
  int max_sessions;
  char *idle;
  gboolean raw;
  gboolean json;
  gboolean quiet;
} given = { .max_sessions = DEFAULT_SESSIONS };

static gboolean
parse_options (int argc, char **argv, GError **error)
{
  const GOptionEntry own[] = {
    { "http", 0, 0, G_OPTION_ARG_STRING, &given.http,
      "Serve on the loopback, to those who have $" TOKEN_VARIABLE, "PORT" },
    { "tools", 0, 0, G_OPTION_ARG_STRING, &given.tools, "Offer only these", "NAME,..." },
    { "agent", 0, 0, G_OPTION_ARG_STRING_ARRAY, &given.agents,
      "An agent that may be started (default: shell)", "NAME" },
    { "max-sessions", 0, 0, G_OPTION_ARG_INT, &given.max_sessions,
      "The most VMs at once (default: 4)", "N" },
    { "idle", 0, 0, G_OPTION_ARG_STRING, &given.idle,
      "End a session that is unused for this long (default: " DEFAULT_IDLE " with --http)",
      "TIME" },
    { "raw", 0, 0, G_OPTION_ARG_NONE, &given.raw, "Don't filter the output of code and commands",
      NULL },
    { "json", 0, 0, G_OPTION_ARG_NONE, &given.json, "Print the address as JSON", NULL },
    { "quiet", 'q', 0, G_OPTION_ARG_NONE, &given.quiet, "Print no progress or notices", NULL },
    G_OPTION_ENTRY_NULL,
  };
  GOptionEntry entries[G_N_ELEMENTS (session_flags) + 1] = { 0 };
  g_autoptr (GOptionContext) context = g_option_context_new (NULL);

  for (gsize i = 0; i < G_N_ELEMENTS (session_flags); i++)
    entries[i] = (GOptionEntry){ session_flags[i].key,
                                 0,
                                 0,
                                 G_OPTION_ARG_FILENAME_ARRAY,
                                 &given.session[i],
                                 session_flags[i].help,
                                 session_flags[i].value_name };
  g_set_prgname ("vmctl mcp");
  g_option_context_set_summary (context, "Serve VMs to an agent, by the Model Context Protocol");
  g_option_context_add_main_entries (context, entries, NULL);
  g_option_context_add_main_entries (context, own, NULL);
  if (!g_option_context_parse (context, &argc, &argv, error))
    {
      vmctl_error_append (error, "--help lists the options.");
      return FALSE;
    }
  if (argc > 1)
    return vmctl_fail (error, INVALID_ARGUMENT,
                       "unexpected argument '%s'\n--help lists the options.", argv[1]);
  return given.max_sessions > 0
         || vmctl_fail (error, INVALID_ARGUMENT, "--max-sessions allows no VM\nGive 1 or more.");
}

static void
add_flag (Server *server, const char *key, const char *value)
{
  g_ptr_array_add (server->flags, (gpointer) key);
  g_ptr_array_add (server->flags, (gpointer) value);
}

/* A mistake shows now, to the user, and not later to the agent. */
static gboolean
set_limits (Server *server, GError **error)
{
  g_auto (GStrv) tools = given.tools != NULL ? g_strsplit_set (given.tools, ",", -1) : NULL;

  server->agents = given.agents != NULL ? given.agents : g_strdupv ((GStrv) VMCTL_ARGV ("shell"));
  server->max_sessions = (guint) given.max_sessions;
  server->is_raw = given.raw;
  for (gsize i = 0; i < G_N_ELEMENTS (session_flags); i++)
    for (GStrv value = given.session[i]; value != NULL && *value != NULL; value++)
      add_flag (server, session_flags[i].key, *value);

  /* A client starts its servers in any folder. */
  if (given.session[0] == NULL)
    add_flag (server, "share", "none");
  for (GStrv agent = server->agents; *agent != NULL; agent++)
    {
      g_autoptr (VmctlOptions) options = sessions_new_options (server, *agent);
      g_autoptr (JsonNode) plan = vmctl_client_plan (server->client, options, error);

      if (plan == NULL)
        return FALSE;
    }
  server->tools = catalog_new (server, (const char *const *) tools, error);
  return server->tools != NULL;
}

static gboolean
serve_http (Server *server, GError **error)
{
  const char *chosen = g_getenv (TOKEN_VARIABLE);
  g_autofree char *token = chosen != NULL ? g_strstrip (g_strdup (chosen)) : vmctl_random_hex (24);
  guint64 port = 0;

  if (!g_ascii_string_to_unsigned (given.http, 10, 0, G_MAXUINT16, &port, NULL))
    return vmctl_fail (error, INVALID_ARGUMENT,
                       "--http: '%s' is not a port\nGive a number; 0 picks a free one.",
                       given.http);
  if (strlen (token) < MIN_TOKEN_LENGTH)
    return vmctl_fail (
        error, INVALID_ARGUMENT,
        "$" TOKEN_VARIABLE
        " is too easy to guess\nGive at least %d characters, or unset it to have one made.",
        MIN_TOKEN_LENGTH);
  port = http_serve (server, (guint16) port, token, error);
  if (port == 0)
    return FALSE;
  printf (given.json ? "{\"url\":\"http://127.0.0.1:%d/mcp\"" : "http://127.0.0.1:%d/mcp\n",
          (int) port);
  if (chosen == NULL)
    printf (given.json ? ",\"token\":\"%s\"" : TOKEN_VARIABLE "=%s\n", token);
  fputs (given.json ? "}\n" : "", stdout);
  fflush (stdout);
  return TRUE;
}

typedef struct
{
  Server *server;
  gint64 seconds;
} Idle;

static gboolean
end_idle (gpointer data)
{
  const Idle *idle = data;

  sessions_end_idle (idle->server, idle->seconds);
  return G_SOURCE_CONTINUE;
}

static gboolean
watch_idle (Server *server, GError **error)
{
  static Idle idle;

  idle.server = server;
  if (!vmctl_parse_time (given.idle != NULL   ? given.idle
                         : given.http != NULL ? DEFAULT_IDLE
                                              : "0",
                         &idle.seconds, error))
    return FALSE;
  if (idle.seconds > 0)
    g_timeout_add_seconds ((guint) CLAMP (idle.seconds / 10, 1, 60), end_idle, &idle);
  return TRUE;
}

static void
on_progress (VmctlProgressKind kind, const char *text, double fraction, gpointer data)
{
  if (!given.quiet && (kind == VMCTL_PROGRESS_NOTICE || kind == VMCTL_PROGRESS_STEP))
    fprintf (stderr, "vmctl: %s\n", text);
}

static gboolean
on_signal (gpointer server)
{
  ((Server *) server)->is_ending = TRUE;
  return G_SOURCE_CONTINUE;
}

static int
fail (const GError *error)
{
  g_autoptr (GString) text = g_string_new (error->message);

  g_string_replace (text, "\n", "\n  ", 0);
  fprintf (stderr, "vmctl: %s\n", text->str);
  return error->domain == G_OPTION_ERROR || vmctl_error_is (error, INVALID_ARGUMENT) ? EXIT_USAGE
                                                                                     : 1;
}

int
main (int argc, char **argv)
{
  static Server server;
  g_autoptr (GError) error = NULL;

  setlocale (LC_ALL, "");
  signal (SIGPIPE, SIG_IGN);
  server = (Server){ vmctl_client_new (NULL), .flags = g_ptr_array_new (),
                     .sessions = sessions_new (), .calls = g_ptr_array_new () };
  vmctl_client_set_progress (server.client, on_progress, NULL, NULL);
  if (!parse_options (argc, argv, &error) || !set_limits (&server, &error)
      || !watch_idle (&server, &error) || (given.http != NULL && !serve_http (&server, &error)))
    return fail (error);
  if (given.http == NULL)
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
