/* Completes a command line, from the table of commands and each one's own options. */
#include "cli/complete.h"

#include <stdio.h>

static void
offer (const char *word, const char *begun)
{
  if (g_str_has_prefix (word, begun))
    puts (word);
}

static void
offer_names (JsonNode *list, const char *begun)
{
  g_autoptr (JsonNode) owned = list;
  g_autoptr (GHashTable) seen = g_hash_table_new (g_str_hash, g_str_equal);

  for (guint i = 0; owned != NULL && i < json_array_get_length (json_node_get_array (owned)); i++)
    {
      const char *name = json_object_get_string_member (
          json_array_get_object_element (json_node_get_array (owned), i), "name");

      if (g_hash_table_add (seen, (gpointer) name))
        offer (name, begun);
    }
}

static void
offer_argument (VmctlClient *client, const Command *command, const char *begun)
{
  gboolean takes_name = g_str_has_prefix (command->synopsis, "NAME");

  if (g_str_has_prefix (command->synopsis, "SESSION"))
    {
      offer ("last", begun);
      offer_names (vmctl_client_list_sessions (client, NULL), begun);
    }
  else if (g_str_has_prefix (command->synopsis, "[AGENT]")
           || (takes_name && g_str_has_prefix (command->name, "agent")))
    offer_names (vmctl_client_list_agents (client, NULL), begun);
  else if (takes_name && !g_str_equal (command->name, "template import"))
    offer_names ((g_str_has_prefix (command->name, "template")
                      ? vmctl_client_list_templates
                      : vmctl_client_list_secrets) (client, NULL),
                 begun);
}

/* By its help, since each command keeps its options to itself. */
static void
offer_options (const Command *command, const char *begun)
{
  g_autofree char *line = g_strconcat ("/proc/self/exe ", command->name, " --help", NULL);
  g_autoptr (GRegex) option =
      g_regex_new ("^ +(?:-\\w, )?(--[a-z-]+)", G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
  g_autoptr (GMatchInfo) match = NULL;
  g_autofree char *help = NULL;

  if (!g_spawn_command_line_sync (line, &help, NULL, NULL, NULL))
    return;
  for (g_regex_match (option, help, 0, &match); g_match_info_matches (match);
       g_match_info_next (match, NULL))
    {
      g_autofree char *name = g_match_info_fetch (match, 1);

      offer (name, begun);
    }
}

void
complete (VmctlClient *client, const Command *commands, gsize count, char **words)
{
  guint length = g_strv_length (words);
  const char *begun = length > 0 ? words[length - 1] : "";
  g_autoptr (GString) before =
      g_string_new (length > 1 && g_str_equal (words[0], "start") ? "session " : "");
  g_autoptr (GHashTable) seen = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);

  for (guint i = 0; i + 1 < length; i++)
    g_string_append_printf (before, "%s ", words[i]);
  if (before->len == 0)
    offer ("start", begun);
  for (const Command *command = commands;
       command < commands + count && strstr (before->str, " -- ") == NULL; command++)
    {
      g_autofree char *name = g_strconcat (command->name, " ", NULL);

      if (g_str_has_prefix (before->str, name) && *begun == '-')
        offer_options (command, begun);
      else if (g_str_equal (before->str, name)
               || (g_str_has_prefix (before->str, name)
                   && !g_str_has_prefix (words[length - 2], "-")
                   && g_regex_match_simple ("^[A-Z]+\\.\\.\\.$", command->synopsis, 0, 0)))
        offer_argument (client, command, begun);
      else if (g_str_has_prefix (name, before->str))
        {
          g_autofree char *next = g_strndup (name + before->len, strcspn (name + before->len, " "));

          if (g_hash_table_add (seen, g_strdup (next)))
            offer (next, begun);
        }
    }
}
