/* vmctl agent memory. */
#include "cli/cli.h"
#include "model/credential.h"

static gboolean clear, yes;

static const GOptionEntry flags[] = {
  { "clear", 0, 0, G_OPTION_ARG_NONE, &clear, "Remove it" },
  { "yes", 'y', 0, G_OPTION_ARG_NONE, &yes, "Don't ask first" },
  { NULL },
};

static VmctlMemory *
call (Cli *cli, __typeof__ (vmctl_client_show_memory) *function)
{
  return vmctl_memory_from_json (cli_read (cli, function (cli->client, cli->options, &cli->error)),
                                 &cli->error);
}

static const char *
describe (const VmctlMemory *memory)
{
  return format_text ("%u file%s of %s's memory for %s", memory->notes->len,
                      PLURAL (memory->notes->len), memory->agent, memory->project);
}

/* Each line has a margin, so that a note can't pass for another's name. */
static void
print_notes (const VmctlMemory *memory)
{
  VMCTL_FOREACH (const VmctlNote, note, memory->notes)
    {
      g_auto (GStrv) lines = g_strsplit (note->text, "\n", -1);

      output_line ("%s", note->path);
      for (GStrv line = lines; *line != NULL && (**line != '\0' || line[1] != NULL); line++)
        output_print (stdout, "\t", "| %s", *line);
    }
  fflush (stdout);
}

static int
agent_memory (Cli *cli)
{
  gboolean asks = clear && !yes && isatty (STDIN_FILENO);

  vmctl_options_set_agent (cli->options, cli->arguments[0]);

  g_autoptr (VmctlMemory) shown = asks ? call (cli, vmctl_client_show_memory) : NULL;

  g_clear_error (&cli->error);
  if (shown != NULL && shown->notes->len > 0
      && !cli_confirm (cli, format_text ("Remove %s?", describe (shown))))
    {
      output_notice ("nothing was removed");
      return 1;
    }

  g_autoptr (VmctlMemory) memory =
      call (cli, clear ? vmctl_client_clear_memory : vmctl_client_show_memory);

  if (memory == NULL)
    return cli_finish (cli);
  if (cli->json)
    output_json (cli->result);
  else if (!clear)
    print_notes (memory);
  if (memory->notes->len == 0)
    cli_notice (cli, "%s remembers nothing of %s", memory->agent, memory->project);
  else if (clear)
    cli_notice (cli, "removed %s", describe (memory));
  else
    cli_notice (cli, "%s, which you can edit in %s", describe (memory), memory->folder);
  return 0;
}

const Command memory_commands[] = {
  { "agent memory", "NAME", "Print or clear what an agent remembers of this project", agent_memory,
    1, 1, flags, VMCTL_FOR_PROJECT },
  { NULL },
};
