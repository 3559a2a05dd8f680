/* Guesses at what a wrong command line was meant to be. */
#include "cli/hints.h"

#include "base/text.h"
#include "cli/help.h"

/* What other tools call a command of ours. */
static const char *const synonyms[][2] = {
  { "list", "ls" },      { "ps", "ls" },       { "run", "start" },   { "kill", "stop" },
  { "remove", "rm" },    { "delete", "rm" },   { "revert", "undo" }, { "copy", "cp" },
  { "inspect", "show" }, { "status", "show" },
};

static gboolean
is_agent (const char *name)
{
  g_autoptr (VmctlClient) client = vmctl_client_new (NULL);
  g_autoptr (JsonNode) agent = vmctl_client_show_agent (client, name, NULL, NULL);

  return agent != NULL;
}

/* The words that may follow @group, which is "" at the beginning. */
static GStrv
list_next_words (GPtrArray *commands, const char *group)
{
  g_autoptr (GStrvBuilder) words = g_strv_builder_new ();

  VMCTL_FOREACH (const Command, command, commands)
    {
      g_auto (GStrv) parts = g_strsplit (command->name, " ", 2);

      if (*group == '\0')
        g_strv_builder_add_many (words, parts[0], help_get_short_name (command), NULL);
      else if (help_is_in_group (command, group))
        g_strv_builder_add (words, parts[1]);
    }
  return g_strv_builder_end (words);
}

/* The first command that ends in @word, such as `project init` for "init"; or NULL. */
static const char *
find_by_last_word (GPtrArray *commands, const char *word)
{
  VMCTL_FOREACH (const Command, command, commands)
    if (g_str_has_suffix (command->name, format_text (" %s", word)))
      return command->name;
  return NULL;
}

static const char *
guess_command (GPtrArray *commands, const char *name)
{
  const char *space = strchr (name, ' ');
  const char *word = space != NULL ? space + 1 : name;
  g_autofree char *group = g_strndup (name, space != NULL ? (gsize) (space - name) : 0);
  g_auto (GStrv) next = list_next_words (commands, group);
  const char *meant = vmctl_text_near_miss (word, (const char *const *) next);
  const char *elsewhere = find_by_last_word (commands, word);

  for (gsize i = 0; i < G_N_ELEMENTS (synonyms); i++)
    if (g_str_equal (word, synonyms[i][0])
        && g_strv_contains ((const char *const *) next, synonyms[i][1]))
      meant = synonyms[i][1];
  if (elsewhere != NULL)
    return elsewhere;
  if (space == NULL && is_agent (word))
    return format_text ("start %s", word);
  return meant != NULL ? format_text ("%.*s%s", (int) (word - name), name, meant) : NULL;
}

const char *
hints_for_command (GPtrArray *commands, const char *name)
{
  const char *meant = guess_command (commands, name);

  return meant != NULL ? format_text ("Did you mean `vmctl %s`? ", meant) : "";
}

static void
add_flag_names (GStrvBuilder *names, const GOptionEntry *flags)
{
  for (; flags->long_name != NULL; flags++)
    g_strv_builder_add (names, format_text ("--%s", flags->long_name));
}

const char *
hints_for_flags (const Cli *cli)
{
  const Command *command = cli->command;
  g_autofree GOptionEntry *flags = flags_list (command->use, command->flags);
  g_autoptr (GStrvBuilder) builder = g_strv_builder_new ();
  g_autoptr (GString) hints = g_string_new (NULL);
  const char *unknown = NULL;

  add_flag_names (builder, flags);
  add_flag_names (builder, common_flags);

  g_auto (GStrv) names = g_strv_builder_end (builder);

  /* GLib names the flag only in its message, and that may be in any language. */
  for (GStrv word = cli->words; *word != NULL; word++)
    if (**word == '-' && strstr (cli->error->message, *word) != NULL
        && (unknown == NULL || strlen (*word) > strlen (unknown)))
      unknown = *word;
  if (unknown == NULL || cli->error->code != G_OPTION_ERROR_UNKNOWN_OPTION)
    return "";

  g_autofree char *flag = g_strndup (unknown, strcspn (unknown, "="));
  const char *meant = strlen (flag) > strlen ("-x")
                          ? vmctl_text_near_miss (flag, (const char *const *) names)
                          : NULL;

  if (meant != NULL)
    g_string_append_printf (hints, "\nDid you mean %s?", meant);
  if (command->runs_command && help_get_short_name (command) != NULL)
    g_string_append_printf (hints, "\nIf it is for the %s, put it after `--`: vmctl %s %s %s",
                            command->use == VMCTL_FOR_START ? "agent" : "command",
                            help_get_short_name (command),
                            command->use == VMCTL_FOR_EXEC ? "SESSION -- COMMAND"
                            : command->least_arguments > 0 ? "SESSION --"
                                                           : "AGENT --",
                            unknown);
  return format_text ("%s", hints->str);
}
