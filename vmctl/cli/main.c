/* Finds the command that the command line names, parses its flags, and runs it. */
#include "cli/help.h"
#include "cli/hints.h"
#include "cli/signals.h"

#include <fcntl.h>
#include <locale.h>

/* In the order of --help. */
static const Command *const tables[] = {
  run_commands,          copy_commands,    display_commands, network_commands,  log_commands,
  diff_commands,         undo_commands,    replay_commands,  evidence_commands, session_commands,
  agent_commands,        login_commands,   memory_commands,  secret_commands,   template_commands,
  project_init_commands, project_commands, policy_commands,  eval_commands,     program_commands,
  editor_commands,       upkeep_commands,
};

static GPtrArray *
list_commands (void)
{
  GPtrArray *commands = g_ptr_array_new ();

  for (gsize i = 0; i < G_N_ELEMENTS (tables); i++)
    for (const Command *command = tables[i]; command->name != NULL; command++)
      g_ptr_array_add (commands, (gpointer) command);
  return commands;
}

static gboolean
is_group (GPtrArray *commands, const char *word)
{
  VMCTL_FOREACH (const Command, command, commands)
    if (help_is_in_group (command, word))
      return TRUE;
  return FALSE;
}

/* Moves the command's words from @words to @name. Flags that take no value may come before those
 * words, or between them. */
static const Command *
take_command (GPtrArray *commands, GPtrArray *words, GString *name)
{
  for (guint i = 0; i < words->len && is_group (commands, name->str);)
    {
      const char *word = words->pdata[i];

      if (word[0] == '-')
        {
          i++;
          continue;
        }
      if (name->len == 0 && g_str_equal (word, "help"))
        g_ptr_array_add (words, (gpointer) "--help");
      else
        g_string_append_printf (name, "%s%s", name->len > 0 ? " " : "", word);
      g_ptr_array_remove_index (words, i);
    }
  VMCTL_FOREACH (const Command, command, commands)
    if (g_str_equal (command->name, name->str)
        || g_strcmp0 (help_get_short_name (command), name->str) == 0)
      return command;
  return NULL;
}

static int
run_without_command (GPtrArray *commands, const char *const *words, const char *name)
{
  if (!is_group (commands, name))
    {
      output_message ("there is no command '%s'\n%s`vmctl --help` lists them.", name,
                      hints_for_command (commands, name));
      return EXIT_USAGE;
    }
  if (g_strv_contains (words, "--version"))
    {
      printf ("vmctl %s\n", vmctl_get_version ());
      return 0;
    }

  gboolean asked = g_strv_contains (words, "--help") || g_strv_contains (words, "-h");

  help_print (commands, name, asked ? stdout : stderr);
  return asked ? 0 : EXIT_USAGE;
}

/* Sets the members of @cli that the command line decides. @rest follows a "--", or is NULL. Gives
 * 0, or the status for wrong usage. */
static int
parse (Cli *cli, char **rest)
{
  const Command *command = cli->command;
  g_autoptr (GStrvBuilder) builder = g_strv_builder_new ();
  g_auto (GStrv) arguments = flags_parse (command->name, command->synopsis, command->summary,
                                          command->use, command->flags, cli->words, &cli->error);

  if (arguments == NULL)
    return cli_usage_error (cli, "%s%s", cli->error->message, hints_for_flags (cli));
  g_strv_builder_addv (builder, (const char **) arguments);
  if (command->runs_command)
    cli->guest_command = rest;
  else if (rest != NULL)
    g_strv_builder_addv (builder, (const char **) rest);
  cli->arguments = g_strv_builder_end (builder);
  cli->json = given_flags.json;
  cli->quiet = given_flags.quiet;
  cli->options = flags_new_options ();

  if (g_strv_length (cli->arguments) < command->least_arguments)
    return cli_usage_error (cli, "an argument is missing");
  if (g_strv_length (cli->arguments) > command->most_arguments)
    return cli_usage_error (cli, "unexpected argument '%s'%s",
                            cli->arguments[command->most_arguments],
                            command->use == VMCTL_FOR_START && command->runs_command
                                ? "\nA command goes after `--`, and a task after --prompt."
                                : "");
  return 0;
}

static int
run (const Command *command, GPtrArray *words, char **rest)
{
  g_ptr_array_insert (words, 0, (gpointer) "vmctl");

  g_autoptr (VmctlClient) client = vmctl_client_new (NULL);
  Cli cli = { command, (GStrv) words->pdata, .client = client };
  int status = parse (&cli, rest);

  cli.cancellable = signals_watch ();
  progress_show (client);
  if (status == 0)
    status = command->run (&cli);
  g_strfreev (cli.arguments);
  g_clear_object (&cli.options);
  g_clear_pointer (&cli.result, json_node_unref);
  g_clear_error (&cli.error);
  return status;
}

/* If one were closed, the first file that is opened would get its number. */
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
  g_autoptr (GPtrArray) commands = list_commands ();
  g_autoptr (GPtrArray) words = g_ptr_array_new_null_terminated (1, NULL, TRUE);
  g_autoptr (GString) name = g_string_new (NULL);
  char **rest = NULL;
  int status = 0;

  setlocale (LC_ALL, "");
  open_standard_streams ();
  for (int i = 1; i < argc && rest == NULL; i++)
    if (g_str_equal (argv[i], "--"))
      rest = argv + i + 1;
    else
      g_ptr_array_add (words, argv[i]);

  const Command *command = take_command (commands, words, name);

  if (g_strcmp0 (argv[1], "--complete") == 0)
    complete (commands, argv + 2);
  else if (g_strcmp0 (argv[1], "--manual") == 0)
    help_print_manual (commands);
  else if (command == NULL)
    status = run_without_command (commands, (const char *const *) words->pdata, name->str);
  else
    status = run (command, words, rest);
  if (fflush (stdout) == 0 || status != 0)
    return status;
  output_notice ("can't write the result to standard output");
  return 1;
}
