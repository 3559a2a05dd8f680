/* vmctl session log. */
#include "cli/cli.h"
#include "model/event.h"
#include "model/printed.h"

/* Of a host's plain downloads, the text shows this many, unless they were asked for by type. */
#define SHOWN_READS 5

typedef struct
{
  const Cli *cli;
  GHashTable *reads; /* How many each host has had. */
  guint64 folded;    /* How many have been left out since the last line. */
} Listing;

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
                                          "since", "prev", "format", "session", NULL };
  /* The first entry names these two for all. */
  gboolean repeats = (g_str_equal (key, "user") || g_str_equal (key, "machine"))
                     && !json_object_has_member (entry, "started");

  if (repeats || g_strv_contains (left_out, key) || append_rules (line, node))
    return;

  g_autofree char *value = format_member (key, node);

  if (g_str_equal (key, "text"))
    {
      g_autoptr (GString) words = g_string_new (value);

      g_string_replace (words, "\n", "\\n", 0);
      g_string_replace (words, "\t", " ", 0);
      g_string_append_printf (line, " text=\"%s\"", words->str);
    }
  else if (g_str_equal (key, "argv"))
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

static gboolean
is_folded (Listing *listing, JsonObject *entry)
{
  g_autoptr (VmctlEvent) event =
      types == NULL && !listing->cli->json ? vmctl_event_from_json (entry, NULL) : NULL;

  if (event == NULL || event->type != VMCTL_EVENT_HTTP
      || vmctl_event_classify_request (event) != VMCTL_REQUEST_READ)
    return FALSE;

  guint before = GPOINTER_TO_UINT (g_hash_table_lookup (listing->reads, event->host));

  if (before < SHOWN_READS)
    g_hash_table_insert (listing->reads, g_strdup (event->host), GUINT_TO_POINTER (before + 1));
  else
    listing->folded += MAX (event->count, 1);
  return before >= SHOWN_READS;
}

static void
print_folded (Listing *listing)
{
  if (listing->folded > 0)
    output_line ("%19s  %-7s and %" G_GUINT64_FORMAT " more download%s; --type http lists all", "",
                 "http", listing->folded, PLURAL (listing->folded));
  listing->folded = 0;
}

static void
print_entry (JsonObject *entry, gpointer data)
{
  Listing *listing = data;
  const Cli *cli = listing->cli;
  g_autoptr (VmctlEntryHead) head = vmctl_entry_head_from_json (entry, NULL);

  if (types != NULL && head != NULL
      && !g_strv_contains ((const char *const *) types, OR_DASH (head->type)))
    return;
  if (is_folded (listing, entry))
    return;
  print_folded (listing);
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

  g_autoptr (GHashTable) reads = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  Listing listing = { cli, reads };

  cli_call (cli, vmctl_client_read_log, cli->arguments[0], follow, print_entry, &listing);
  print_folded (&listing);
  return cli_finish (cli);
}

const Command log_commands[] = {
  { "session log", "SESSION", "Print what a session ran, looked up and connected to", session_log,
    1, 1, flags },
  { NULL },
};
