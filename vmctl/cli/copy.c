/* vmctl session cp. */
#include "cli/cli.h"

/* Gives the session in SESSION:PATH. A path on the host has no colon before its first slash, and
 * gives NULL. */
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

static int
session_cp (Cli *cli)
{
  const char *source = NULL;
  const char *target = NULL;
  g_autofree char *from = session_of (cli->arguments[0], &source);
  g_autofree char *to = session_of (cli->arguments[1], &target);

  if ((from == NULL) == (to == NULL))
    return cli_usage_error (cli, "exactly one side must be SESSION:PATH\nPut ./ before a path on "
                                 "the host that contains a colon.");
  if (from != NULL)
    cli_call (cli, vmctl_client_copy_out, from, source, target);
  else
    cli_call (cli, vmctl_client_copy_in, to, source, target);
  return cli_finish_empty (cli);
}

const Command copy_commands[] = {
  { "session cp", "SOURCE DESTINATION", "Copy files; one side is SESSION:PATH", session_cp, 2, 2 },
  { NULL },
};
