/* Turns the tables of options into flags, and parses a command line by them. */
#include "cli/flags.h"

Flags given_flags = { .mcp.max_sessions = 4 };

const GOptionEntry common_flags[] = {
  { "json", 0, 0, G_OPTION_ARG_NONE, &given_flags.json, "Print the result as JSON" },
  { "quiet", 'q', 0, G_OPTION_ARG_NONE, &given_flags.quiet,
    "Print no progress, notices or summary" },
  { NULL },
};

const GOptionEntry mcp_flags[] = {
  { "http", 0, 0, G_OPTION_ARG_STRING, &given_flags.mcp.http,
    "Serve on the loopback, to clients that have $" VMCTL_MCP_TOKEN, "PORT" },
  { "tools", 0, 0, G_OPTION_ARG_STRING, &given_flags.mcp.tools, "Offer only these tools",
    "NAME,..." },
  { "agent", 0, 0, G_OPTION_ARG_STRING_ARRAY, &given_flags.mcp.agents,
    "An agent that may be started (default: shell)", "NAME" },
  { "max-sessions", 0, 0, G_OPTION_ARG_INT, &given_flags.mcp.max_sessions,
    "The most VMs at once (default: 4)", "N" },
  { "idle", 0, 0, G_OPTION_ARG_STRING, &given_flags.mcp.idle,
    "End a session that is unused for this long (default: " MCP_HTTP_IDLE " with --http)", "TIME" },
  { "raw", 0, 0, G_OPTION_ARG_NONE, &given_flags.mcp.raw,
    "Don't filter the output of code and commands" },
  { NULL },
};

/* GLib gives @flag as it was written: "--detach" or "-d". */
static gboolean
add_option (const char *flag, const char *value, gpointer flags, GError **error)
{
  const GOptionEntry *entry = flags;

  while (flag[1] == '-' ? !g_str_equal (entry->long_name, flag + 2) : entry->short_name != flag[1])
    entry++;
  g_ptr_array_add (given_flags.options, g_strdup (entry->long_name));
  g_ptr_array_add (given_flags.options, g_strdup (value != NULL ? value : "true"));
  return TRUE;
}

static void
add_flags (GArray *flags, const VmctlOption *options, VmctlOptionUse use)
{
  for (const VmctlOption *option = options; option->name != NULL; option++)
    {
      /* As a file's name, a value need not be in the locale's encoding. */
      GOptionEntry entry = {
        option->name,
        option->letter,
        option->kind == VMCTL_OPTION_FLAG ? G_OPTION_FLAG_NO_ARG : G_OPTION_FLAG_FILENAME,
        G_OPTION_ARG_CALLBACK,
        G_GNUC_EXTENSION (gpointer) add_option,
        use == VMCTL_FOR_MCP && option->mcp_help != NULL ? option->mcp_help : option->help,
        option->value_name,
      };

      if ((option->uses & use) != 0)
        g_array_append_val (flags, entry);
    }
}

GOptionEntry *
flags_list (VmctlOptionUse use, const GOptionEntry *own)
{
  GArray *flags = g_array_sized_new (TRUE, TRUE, sizeof (GOptionEntry), 1);

  add_flags (flags, vmctl_session_options, use);
  add_flags (flags, vmctl_eval_options, use);
  for (; own != NULL && own->long_name != NULL; own++)
    g_array_append_vals (flags, own, 1);
  return (gpointer) g_array_free (flags, FALSE);
}

/* A flag whose value is shown as "[FILE]" is "true" without one. The next word is its value only if
 * that can't be an agent's name. */
static void
fill_optional_values (const GOptionEntry *flags, GStrv words)
{
  for (; flags->long_name != NULL; flags++)
    for (GStrv word = words; g_strcmp0 (flags->arg_description, "[FILE]") == 0 && *word != NULL;
         word++)
      if (g_str_has_prefix (*word, "--") && g_str_equal (*word + 2, flags->long_name)
          && (word[1] == NULL
              || !g_regex_match_simple ("^(?!-).*(/|\\.json$)|^\\.|^(true|false)$", word[1],
                                        G_REGEX_RAW, 0)))
        {
          g_free (*word);
          *word = g_strdup_printf ("--%s=true", flags->long_name);
        }
}

GStrv
flags_parse (const char *name, const char *synopsis, const char *summary, VmctlOptionUse use,
             const GOptionEntry *own, char **words, GError **error)
{
  g_autoptr (GOptionContext) context = g_option_context_new (synopsis);
  g_autofree char *program = g_strconcat ("vmctl ", name, NULL);
  GOptionEntry *flags = flags_list (use, own);
  g_auto (GStrv) argv = g_strdupv (words);

  g_set_prgname (program);
  fill_optional_values (flags, argv);
  given_flags.options = g_ptr_array_new_with_free_func (g_free);
  g_option_context_set_summary (context, summary);
  g_option_context_set_main_group (context, g_option_group_new (NULL, NULL, NULL, flags, g_free));
  g_option_context_add_main_entries (context, flags, NULL);
  g_option_context_add_main_entries (context, common_flags, NULL);
  return g_option_context_parse_strv (context, &argv, error) ? g_strdupv (argv + 1) : NULL;
}

VmctlOptions *
flags_new_options (void)
{
  VmctlOptions *options = vmctl_options_new ();

  for (guint i = 0; i < given_flags.options->len; i += 2)
    vmctl_options_add (options, given_flags.options->pdata[i], given_flags.options->pdata[i + 1]);
  return options;
}

gboolean
flags_has_option (const char *name)
{
  for (guint i = 0; i < given_flags.options->len; i += 2)
    if (g_str_equal (given_flags.options->pdata[i], name))
      return TRUE;
  return FALSE;
}
