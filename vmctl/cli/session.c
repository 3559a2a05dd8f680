/* vmctl session ls, show, stop, rm and cp. */
#include "cli/cli.h"
#include "cli/output.h"

static void
print_sessions (JsonNode *sessions)
{
  output_table (sessions, (const char *const[]){ "id", "name", "agent", "state", "exit_code",
                                                 "started", "project", NULL });
}

int
command_session_ls (Cli *cli)
{
  g_autoptr (GError) error = NULL;

  if (!cli_parse (cli, NULL))
    return EXIT_USAGE;
  return cli_finish (cli, vmctl_client_list_sessions (cli->client, &error), &error, print_sessions);
}

int
command_session_show (Cli *cli)
{
  g_autoptr (GError) error = NULL;

  if (!cli_parse (cli, NULL))
    return EXIT_USAGE;
  return cli_finish (cli, vmctl_client_show_session (cli->client, cli->arguments[0], &error),
                     &error, output_fields);
}

int
command_session_stop (Cli *cli)
{
  g_autoptr (GError) error = NULL;

  if (!cli_parse (cli, NULL))
    return EXIT_USAGE;
  return cli_finish (
      cli, vmctl_client_stop_session (cli->client, cli->arguments[0], cli->cancellable, &error),
      &error, NULL);
}

static gboolean
remove_session (VmctlClient *client, const char *session, GCancellable *cancellable, GError **error)
{
  return vmctl_client_remove_session (client, session, FALSE, cancellable, error);
}

static gboolean
force_removal (VmctlClient *client, const char *session, GCancellable *cancellable, GError **error)
{
  return vmctl_client_remove_session (client, session, TRUE, cancellable, error);
}

int
command_session_rm (Cli *cli)
{
  gboolean force = FALSE;
  const GOptionEntry options[] = {
    { "force", 0, 0, G_OPTION_ARG_NONE, &force,
      "Also one that is pinned, or has changes that were never applied", NULL },
    G_OPTION_ENTRY_NULL,
  };

  return cli_parse (cli, options) ? cli_remove_each (cli, force ? force_removal : remove_session)
                                  : EXIT_USAGE;
}

/* The session in SESSION:PATH, or NULL for a path on the host, where a slash comes first. */
static char *
session_of (const char *argument, const char **path)
{
  gsize length = strcspn (argument, ":/");

  *path = argument;
  if (length == 0 || argument[length] != ':')
    return NULL;
  *path = argument[length + 1] != '\0' ? argument + length + 1 : ".";
  return g_strndup (argument, length);
}

int
command_session_cp (Cli *cli)
{
  g_autoptr (GError) error = NULL;
  const char *source = NULL;
  const char *target = NULL;

  if (!cli_parse (cli, NULL))
    return EXIT_USAGE;

  g_autofree char *from = session_of (cli->arguments[0], &source);
  g_autofree char *to = session_of (cli->arguments[1], &target);

  if ((from == NULL) == (to == NULL))
    return cli_usage_error (cli, "exactly one side must be SESSION:PATH\nPut ./ before a path on "
                                 "the host that contains a colon.");
  if (from != NULL
          ? !vmctl_client_copy_out (cli->client, from, source, target, cli->cancellable, &error)
          : !vmctl_client_copy_in (cli->client, to, source, target, cli->cancellable, &error))
    return cli_fail (cli, error);
  if (cli->json)
    puts ("{}");
  return 0;
}
