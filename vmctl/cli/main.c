/* The table of commands, which drives both dispatch and help. */
#include "cli/cli.h"
#include "cli/complete.h"
#include "cli/output.h"
#include "cli/signals.h"

#include <fcntl.h>
#include <locale.h>
#include <stdio.h>

static const Command commands[] = {
  { "session start", "[AGENT] [-- COMMAND...]", "Run a command in a clean VM that sees one folder",
    command_session_start, 0, 1, TRUE },
  { "session resume", "SESSION [-- COMMAND...]", "Start a new session from an ended one's disk",
    command_session_resume, 1, 1, TRUE },
  { "session exec", "SESSION -- COMMAND...", "Run a further command in a running session",
    command_session_exec, 1, -1, TRUE },
  { "session attach", "SESSION", "Open the terminal of a detached session; Ctrl-] leaves it",
    command_session_attach, 1, 1 },
  { "session cp", "SOURCE DESTINATION", "Copy files; one side is SESSION:PATH", command_session_cp,
    2, 2 },
  { "session view", "SESSION", "Open a session's desktop in a window", command_session_view, 1, 1 },
  { "session screenshot", "SESSION -o FILE", "Write its screen as a PNG",
    command_session_screenshot, 1, 1 },
  { "session input", "SESSION ACTION...", "Send it move, click, drag, scroll, key or type",
    command_session_input, 2, -1 },
  { "session allow", "SESSION RULE...", "Let a running session reach more hosts",
    command_session_allow, 2, -1 },
  { "session deny", "SESSION RULE...", "Keep it from hosts, and cut its connections to them",
    command_session_deny, 2, -1 },
  { "session publish", "SESSION [HOSTPORT:]PORT",
    "Open a port of the guest's on the host's loopback", command_session_publish, 2, 2 },
  { "session unpublish", "SESSION PORT", "Close a published port", command_session_unpublish, 2,
    2 },
  { "session log", "SESSION", "Print what a session ran, looked up and connected to",
    command_session_log, 1, 1 },
  { "session diff", "SESSION", "List what a session changed, with flags on what is risky",
    command_session_diff, 1, 1 },
  { "session undo", "SESSION [PATH...]", "Take a session's changes out of the project",
    command_session_undo, 1, -1 },
  { "session redo", "SESSION [PATH...]", "Put them back", command_session_redo, 1, -1 },
  { "session apply", "SESSION [PATH...]", "Put a review's changes into the project",
    command_session_apply, 1, -1 },
  { "session versions", "SESSION", "List or get back the files that undo and apply replaced",
    command_session_versions, 1, 1 },
  { "session replay", "SESSION", "Play back what its terminal showed", command_session_replay, 1,
    1 },
  { "session report", "SESSION", "Write one HTML page on what a session did",
    command_session_report, 1, 1 },
  { "session verify", "SESSION", "Check its log and its disk against their seal",
    command_session_verify, 1, 1 },
  { "session export", "SESSION -o FILE", "Write an archive that can be examined on another machine",
    command_session_export, 1, 1 },
  { "session ls", "", "List the sessions, newest first", command_session_ls, 0, 0 },
  { "session show", "SESSION", "Describe a session", command_session_show, 1, 1 },
  { "session stop", "SESSION", "End a running session", command_session_stop, 1, 1 },
  { "session pin", "SESSION", "Keep a session from being pruned", command_session_pin, 1, 1 },
  { "session unpin", "SESSION", "Let it be pruned again", command_session_unpin, 1, 1 },
  { "session rm", "SESSION...", "Remove ended sessions and their disks", command_session_rm, 1,
    -1 },
  { "agent ls", "", "List the agents", command_agent_ls, 0, 0 },
  { "agent show", "NAME", "Describe an agent", command_agent_show, 1, 1 },
  { "agent create", "NAME --file FILE", "Add an agent from a definition", command_agent_create, 1,
    1 },
  { "agent build", "NAME", "Build an agent now, instead of on first use", command_agent_build, 1,
    1 },
  { "agent edit", "NAME [-- COMMAND...]", "Change an agent's disk by hand", command_agent_edit, 1,
    1, TRUE },
  { "agent rollback", "NAME", "Bring back the generation before that", command_agent_rollback, 1,
    1 },
  { "agent warm", "NAME", "Keep paused VMs ready, so that starts are quicker", command_agent_warm,
    1, 1 },
  { "agent rm", "NAME...", "Remove agents' VMs, and your definitions of them", command_agent_rm, 1,
    -1 },
  { "agent login", "NAME", "Sign an agent in, in a VM with no project", command_agent_login, 1, 1 },
  { "agent logout", "NAME", "Forget an agent's login", command_agent_logout, 1, 1 },
  { "secret set", "NAME", "Store a key, from a prompt or standard input", command_secret_set, 1,
    -1 },
  { "secret ls", "", "List the stored keys' names", command_secret_ls, 0, 0 },
  { "secret rm", "NAME...", "Remove stored keys", command_secret_rm, 1, -1 },
  { "template ls", "", "List the templates", command_template_ls, 0, 0 },
  { "template show", "NAME", "Describe a template", command_template_show, 1, 1 },
  { "template build", "NAME|FILE", "Build a template, or add one from a recipe",
    command_template_build, 1, 1 },
  { "template import", "NAME IMAGE", "Add a template from a cloud image, qcow2 or raw",
    command_template_import, 2, 2 },
  { "template rm", "NAME...", "Remove templates' disks, and your recipes for them",
    command_template_rm, 1, -1 },
  { "project approve", "", "Show the project's .vmctl.yaml, and let it take effect",
    command_project_approve, 0, 0 },
  { "policy check", "[AGENT] HOST[:PORT]", "Say whether a host is allowed, and by which rule",
    command_policy_check, 1, 2 },
  { "eval", "--lang LANG FILE|-", "Run a piece of code in a VM with no files, network or keys",
    command_eval, 1, 1, TRUE },
  { "mcp", "", "Serve VMs to an agent, by the Model Context Protocol", command_mcp, 0, 0 },
  { "app", "", "Open the window for running desktop agents", command_app, 0, 0 },
  { "doctor", "", "Try everything that vmctl needs of this host", command_doctor, 0, 0 },
  { "check", "[AGENT]", "Check images, journals and running sessions for damage and drift",
    command_check, 0, 1 },
  { "df", "", "Show what takes space, and why it is kept", command_df, 0, 0 },
  { "prune", "", "Remove old sessions, and images that nothing needs", command_prune, 0, 0 },
};

static const Command *
find_command (const char *name)
{
  for (gsize i = 0; i < G_N_ELEMENTS (commands); i++)
    if (g_str_equal (commands[i].name, g_str_equal (name, "start") ? "session start" : name))
      return &commands[i];
  return NULL;
}

static gboolean
in_group (const Command *command, const char *group)
{
  return *group == '\0'
         || (g_str_has_prefix (command->name, group) && command->name[strlen (group)] == ' ');
}

static gboolean
is_group (const char *word)
{
  for (gsize i = 0; i < G_N_ELEMENTS (commands); i++)
    if (in_group (&commands[i], word))
      return TRUE;
  return FALSE;
}

static void
print_help (FILE *stream, const char *group)
{
  fputs ("Usage: vmctl COMMAND [OPTION...]\n\nRuns an agent in its own VM, which sees one folder "
         "and is clean again afterwards.\n\n",
         stream);
  for (gsize i = 0; i < G_N_ELEMENTS (commands); i++)
    if (in_group (&commands[i], group))
      fprintf (stream, "  %-18s %s\n", commands[i].name, commands[i].summary);
  fputs (
      "\n`vmctl start` is short for `vmctl session start`. A SESSION is a name, the beginning of\n"
      "an id, or `last`. `vmctl COMMAND --help` lists a command's options.\n",
      stream);
}

/* Options that take no value may come before the command's words, or between them. */
static const Command *
take_command (GPtrArray *arguments, GString *name)
{
  for (guint i = 0; i < arguments->len && is_group (name->str);)
    {
      const char *word = arguments->pdata[i];

      if (word[0] == '-')
        {
          i++;
          continue;
        }
      if (name->len == 0 && g_str_equal (word, "help"))
        g_ptr_array_add (arguments, g_strdup ("--help"));
      else
        g_string_append_printf (name, "%s%s", name->len > 0 ? " " : "", word);
      g_ptr_array_remove_index (arguments, i);
    }
  return find_command (name->str);
}

static gboolean
has_flag (GPtrArray *arguments, const char *flag)
{
  return g_ptr_array_find_with_equal_func (arguments, flag, g_str_equal, NULL);
}

static int
run_without_command (GPtrArray *arguments, const char *name)
{
  if (!is_group (name))
    {
      g_autofree char *message =
          g_strdup_printf ("there is no command '%s'\n`vmctl --help` lists them.", name);

      output_error (message);
      return EXIT_USAGE;
    }
  if (has_flag (arguments, "--version"))
    {
      printf ("vmctl %s\n", vmctl_get_version ());
      return 0;
    }

  gboolean asked = has_flag (arguments, "--help") || has_flag (arguments, "-h");

  print_help (asked ? stdout : stderr, name);
  return asked ? 0 : EXIT_USAGE;
}

/* Or the first file opened would be taken for one of them. */
static void
open_standard_streams (void)
{
  for (int fd = 0; fd <= STDERR_FILENO; fd++)
    if (fcntl (fd, F_GETFD) < 0 && open ("/dev/null", O_RDWR) != fd)
      exit (1);
}

int
main (int argc, char **argv)
{
  g_autoptr (GPtrArray) arguments = g_ptr_array_new_null_terminated (1, g_free, TRUE);
  g_autoptr (GString) name = g_string_new (NULL);
  Cli cli = { 0 };

  setlocale (LC_ALL, "");
  open_standard_streams ();
  if (g_strcmp0 (argv[1], "--complete") == 0)
    {
      g_autoptr (VmctlClient) client = vmctl_client_new (NULL);

      complete (client, commands, G_N_ELEMENTS (commands), argv + 2);
      return 0;
    }
  for (int i = 1; i < argc && cli.rest == NULL; i++)
    if (g_str_equal (argv[i], "--"))
      cli.rest = argv + i + 1;
    else
      g_ptr_array_add (arguments, g_strdup (argv[i]));
  cli.command = take_command (arguments, name);
  if (cli.command == NULL)
    return run_without_command (arguments, name->str);

  cli.arguments = (GStrv) g_ptr_array_free (g_steal_pointer (&arguments), FALSE);
  cli.client = vmctl_client_new (NULL);
  cli.cancellable = signals_watch ();

  int status = cli.command->run (&cli);

  g_object_unref (cli.client);
  g_strfreev (cli.arguments);
  if (fflush (stdout) == 0 || status != 0)
    return status;
  output_error ("can't write the result to standard output");
  return 1;
}
