/* vmctl app, session view and mcp. Each is a program of its own, beside this one, so that this one
 * loads neither GTK nor a web server. */
#include "cli/cli.h"
#include "cli/output.h"

#include <errno.h>

static int
become (const char *name, const char *const *arguments, const char *advice)
{
  g_autofree char *self = g_file_read_link ("/proc/self/exe", NULL);
  g_autofree char *folder = g_path_get_dirname (self != NULL ? self : "/");
  g_autofree char *program = g_build_filename (folder, name, NULL);
  g_autoptr (GStrvBuilder) builder = g_strv_builder_new ();

  g_strv_builder_add (builder, program);
  g_strv_builder_addv (builder, (const char **) arguments);

  g_auto (GStrv) argv = g_strv_builder_end (builder);

  execv (program, argv);

  g_autofree char *message =
      g_strdup_printf ("can't run %s: %s\n%s", program, g_strerror (errno), advice);

  output_error (message);
  return 1;
}

static int
become_app (const char *session, const char *instead)
{
  for (const char *const *name = (const char *const[]){ "DISPLAY", "WAYLAND_DISPLAY", NULL };
       *name != NULL; name++)
    if (g_getenv (*name) != NULL && *g_getenv (*name) != '\0')
      return become ("vmctl-app",
                     (const char *const[]){ session != NULL ? "--view" : NULL, session, NULL },
                     "Install vmctl with scripts/install, which builds it.");

  g_autofree char *message =
      g_strconcat ("there is no display to open a window on\n", instead, NULL);

  output_error (message);
  return 1;
}

int
command_session_view (Cli *cli)
{
  if (!cli_parse (cli, NULL))
    return EXIT_USAGE;
  return become_app (cli->arguments[0],
                     "In a terminal, use `vmctl session screenshot` and `vmctl session input`.");
}

int
command_app (Cli *cli)
{
  if (!cli_parse (cli, NULL))
    return EXIT_USAGE;
  return become_app (NULL, "In a terminal, use `vmctl start assistant --prompt TASK`, then `vmctl "
                           "session diff last` and `vmctl session undo last`.");
}

int
command_mcp (Cli *cli)
{
  if (cli->rest != NULL)
    return cli_usage_error (cli, "it takes no command");
  return become ("vmctl-mcp", (const char *const *) cli->arguments, "Install vmctl again.");
}
