/* Completes a command line, from the tables of commands and of options. */
#include "cli/help.h"
#include "model/printed.h"

static void
offer (const char *word, const char *begun)
{
  if (g_str_has_prefix (word, begun))
    puts (word);
}

static void
offer_names (JsonNode *(*list) (VmctlClient *client, GError **error), const char *begun)
{
  g_autoptr (VmctlClient) client = vmctl_client_new (NULL);
  g_autoptr (JsonNode) result = list (client, NULL);
  g_autoptr (GPtrArray) entries =
      result != NULL ? vmctl_list_from_json (&vmctl_named_type, json_node_get_array (result), NULL)
                     : NULL;
  g_autoptr (GHashTable) seen = g_hash_table_new (g_str_hash, g_str_equal);

  if (entries == NULL)
    return;
  VMCTL_FOREACH (VmctlNamed, entry, entries)
    if (entry->name != NULL && g_hash_table_add (seen, (gpointer) entry->name))
      offer (entry->name, begun);
}

static void
offer_argument (const Command *command, const char *begun)
{
  gboolean takes_name = g_str_has_prefix (command->synopsis, "NAME");

  if (g_str_has_prefix (command->synopsis, "SESSION"))
    {
      offer ("last", begun);
      offer_names (vmctl_client_list_sessions, begun);
    }
  else if (g_str_has_prefix (command->synopsis, "[AGENT]")
           || (takes_name && help_is_in_group (command, "agent")))
    offer_names (vmctl_client_list_agents, begun);
  else if (takes_name && help_is_in_group (command, "secret"))
    offer_names (vmctl_client_list_secrets, begun);
  else if (takes_name && !g_str_equal (command->name, "template import"))
    offer_names (vmctl_client_list_templates, begun);
}

static void
offer_flags (const GOptionEntry *flags, const char *begun)
{
  for (; flags->long_name != NULL; flags++)
    offer (format_text ("--%s", flags->long_name), begun);
}

void
complete (GPtrArray *commands, char **words)
{
  guint length = g_strv_length (words);
  const char *begun = length > 0 ? words[length - 1] : "";
  g_autoptr (GString) before = g_string_new (NULL);
  g_autoptr (GHashTable) seen = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);

  VMCTL_FOREACH (const Command, command, commands)
    {
      const char *short_name = help_get_short_name (command);

      if (short_name != NULL && length <= 1)
        offer (short_name, begun);
      else if (short_name != NULL && g_str_equal (short_name, words[0]))
        g_string_assign (before, "session ");
    }
  for (guint i = 0; i + 1 < length; i++)
    g_string_append_printf (before, "%s ", words[i]);
  if (strstr (before->str, " -- ") != NULL)
    return;
  VMCTL_FOREACH (const Command, command, commands)
    {
      const char *name = format_text ("%s ", command->name);
      g_autofree GOptionEntry *flags = flags_list (command->use, command->flags);

      if (g_str_has_prefix (before->str, name) && *begun == '-')
        {
          offer ("--help", begun);
          offer_flags (flags, begun);
          offer_flags (common_flags, begun);
        }
      else if (g_str_equal (before->str, name)
               || (g_str_has_prefix (before->str, name)
                   && !g_str_has_prefix (words[length - 2], "-")
                   && g_regex_match_simple ("^[A-Z]+\\.\\.\\.$", command->synopsis, 0, 0)))
        offer_argument (command, begun);
      else if (g_str_has_prefix (name, before->str))
        {
          g_autofree char *next = g_strndup (name + before->len, strcspn (name + before->len, " "));

          if (g_hash_table_add (seen, g_strdup (next)))
            offer (next, begun);
        }
    }
}
