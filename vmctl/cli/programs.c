/* vmctl mcp and app. Each is a program of its own, beside this one, so that this one loads neither
 * a web server nor GTK. */
#include "cli/programs.h"

#include "base/program.h"
#include "cli/cli.h"

#include <errno.h>

/* Puts the path of the program @name first in @argv, and runs that. */
static int
become (const char *name, const char **argv, const char *advice)
{
  g_autofree char *self = g_file_read_link ("/proc/self/exe", NULL);
  g_autofree char *folder = g_path_get_dirname (self != NULL ? self : "/");
  g_autofree char *program = g_build_filename (folder, name, NULL);

  argv[0] = program;
  execv (program, (char **) argv);
  output_message ("can't run %s: %s\n%s", program, g_strerror (errno), advice);
  return 1;
}

int
programs_become_app (const char *session, const char *instead)
{
  const char *argv[] = { NULL, session != NULL ? "--view" : NULL, session, NULL };

  for (const char *const *name = VMCTL_ARGV ("DISPLAY", "WAYLAND_DISPLAY"); *name != NULL; name++)
    if (g_getenv (*name) != NULL && *g_getenv (*name) != '\0')
      return become ("vmctl-app", argv, "Install vmctl with scripts/install, which builds it.");
  output_message ("there is no display to open a window on\n%s", instead);
  return 1;
}

static int
mcp (Cli *cli)
{
  return become ("vmctl-mcp", (const char **) cli->words, "Install vmctl again.");
}

static int
app (Cli *cli)
{
  return programs_become_app (NULL,
                              "In a terminal, use `vmctl start assistant --prompt TASK`, "
                              "then `vmctl session diff last` and `vmctl session undo last`.");
}

const Command program_commands[] = {
  { "mcp", "", MCP_SUMMARY, mcp, 0, 0, mcp_flags, VMCTL_FOR_MCP },
  { "app", "", "Open the window for running desktop agents", app, 0, 0 },
  { NULL },
};
