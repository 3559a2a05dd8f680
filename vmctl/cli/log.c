/* vmctl session log. */
#include "cli/cli.h"
#include "model/event.h"
#include "model/printed.h"

static gboolean follow;
static GStrv types;

static const GOptionEntry flags[] = {
  { "follow", 'f', 0, G_OPTION_ARG_NONE, &follow, "Go on until the session ends" },
  { "type", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &types,
    "Only entries of this type, such as net, dns or exec", "TYPE" },
  { NULL },
};

/* Gives FALSE if @node is not a list of rules. */
static gboolean
append_rules (GString *line, JsonNode *node)
{
  g_autoptr (GPtrArray) rules =
      JSON_NODE_HOLDS_ARRAY (node)
          ? vmctl_list_from_json (&vmctl_policy_rule_type, json_node_get_array (node), NULL)
          : NULL;

  if (rules == NULL)
    return FALSE;
  VMCTL_FOREACH (VmctlPolicyRule, rule, rules)
    g_string_append_printf (line, " %s=%s", rule->deny ? "deny" : "allow", rule->rule);
  return TRUE;
}

static void
append_member (JsonObject *entry, const char *key, JsonNode *node, gpointer line)
{
  /* The first five are in the line's head, and the others are of use only to programs. */
  static const char *const left_out[] = { "time",  "type", "source", "verdict", "host",
                                          "since", "fix",  "prev",   "format",  NULL };

  if (g_strv_contains (left_out, key) || append_rules (line, node))
    return;

  g_autofree char *value = format_member (key, node);

  if (g_str_equal (key, "argv"))
    g_string_append_printf (line, " %s ", value);
  else if (!g_str_equal (value, "-"))
    g_string_append_printf (line, strchr (value, ' ') != NULL ? " %s=\"%s\"" : " %s=%s", key,
                            value);
}

static void
print_line (const VmctlEntryHead *head, JsonObject *entry)
{
  g_autoptr (GString) line = g_string_new (NULL);

  if (vmctl_enum_parse (vmctl_event_sources, head->source) == VMCTL_FROM_GUEST)
    g_string_append (line, " [guest]");
  if (head->verdict != NULL)
    g_string_append_printf (line, " %-5s", head->verdict);
  if (head->host != NULL)
    g_string_append_printf (line, " %s", head->host);
  json_object_foreach_member (entry, append_member, line);
  output_line ("%s  %-7s%s", OR_DASH (format_time (head->time)), OR_DASH (head->type), line->str);
}

static void
print_entry (JsonObject *entry, gpointer data)
{
  const Cli *cli = data;
  g_autoptr (VmctlEntryHead) head = vmctl_entry_head_from_json (entry, NULL);

  if (types != NULL && head != NULL
      && !g_strv_contains ((const char *const *) types, OR_DASH (head->type)))
    return;
  /* An entry with no readable head is shown whole, so that damage can't hide it. */
  if (cli->json || head == NULL)
    output_json_line (entry);
  else
    print_line (head, entry);
  fflush (stdout);
}

static int
session_log (Cli *cli)
{
  g_autofree char *known = g_strjoinv (", ", (GStrv) vmctl_event_types + VMCTL_EVENT_START);

  for (GStrv type = types; type != NULL && *type != NULL; type++)
    if (vmctl_enum_parse (vmctl_event_types, *type) < 0)
      return cli_usage_error (cli, "there is no type '%s'\nChoose one of: %s.", *type, known);
  cli_call (cli, vmctl_client_read_log, cli->arguments[0], follow, print_entry, cli);
  return cli_finish (cli);
}

const Command log_commands[] = {
  { "session log", "SESSION", "Print what a session ran, looked up and connected to", session_log,
    1, 1, flags },
  { NULL },
};
