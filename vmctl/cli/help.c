/* The list of commands, for --help and for the manual page. */
#include "cli/help.h"

gboolean
help_is_in_group (const Command *command, const char *group)
{
  return *group == '\0'
         || (g_str_has_prefix (command->name, group) && command->name[strlen (group)] == ' ');
}

const char *
help_get_short_name (const Command *command)
{
  return help_is_in_group (command, "session") ? command->name + strlen ("session ") : NULL;
}

void
help_print (GPtrArray *commands, const char *group, FILE *stream)
{
  fputs ("Usage: vmctl COMMAND [OPTION...]\n\nRuns an agent in its own VM, which sees one folder "
         "and is clean again afterwards.\n\n",
         stream);
  VMCTL_FOREACH (const Command, command, commands)
    if (help_is_in_group (command, group))
      fprintf (stream, "  %-18s %s\n", command->name, command->summary);
  fputs (
      "\nThe word `session` may be left out, as in `vmctl start` or `vmctl diff last`. A SESSION "
      "is a\nname, the beginning of an id, or `last`. `vmctl COMMAND --help` lists a command's "
      "options.\n",
      stream);
}

static void
append_flag (GString *text, const GOptionEntry *flag)
{
  g_string_append (text, ".TP\n.B ");
  if (flag->short_name != '\0')
    g_string_append_printf (text, "-%c, ", flag->short_name);
  g_string_append_printf (text, "--%s", flag->long_name);
  if (flag->arg_description != NULL)
    g_string_append_printf (text, "=%s", flag->arg_description);
  g_string_append_printf (text, "\n%s\n", flag->description);
}

void
help_print_manual (GPtrArray *commands)
{
  g_autoptr (GString) text = g_string_new (NULL);

  VMCTL_FOREACH (const Command, command, commands)
    {
      g_autofree GOptionEntry *flags = flags_list (command->use, command->flags);

      g_string_append_printf (text, ".SS \"vmctl %s [OPTION...] %s\"\n%s\n", command->name,
                              command->synopsis, command->summary);
      for (const GOptionEntry *flag = flags; flag->long_name != NULL; flag++)
        append_flag (text, flag);
    }
  g_string_replace (text, "\\", "\\e", 0);
  g_string_replace (text, "-", "\\-", 0);
  g_string_replace (text, "`", "\\(ga", 0);
  fputs (text->str, stdout);
}
