/* vmctl session log. */
#include "cli/cli.h"
#include "cli/output.h"

#include <stdio.h>

typedef struct
{
  gboolean json;
  GStrv types;
} Listing;

static const char *const known_types[] = {
  "start", "image", "policy",     "secret", "setup",   "keep",      "login",   "exec",  "feed",
  "file",  "dns",   "net",        "http",   "publish", "unpublish", "inbound", "limit", "drift",
  "copy",  "input", "screenshot", "end",    "seal",    "clipboard", NULL
};

static void
append_rules (GString *line, JsonArray *rules)
{
  for (guint i = 0; i < json_array_get_length (rules); i++)
    {
      JsonObject *rule = json_array_get_object_element (rules, i);
      g_autofree char *text = output_format (rule, "rule");

      g_string_append_printf (
          line, " %s=%s", json_object_get_boolean_member (rule, "deny") ? "deny" : "allow", text);
    }
}

/* The first few say what happened, and stand bare. */
static void
append_field (JsonObject *entry, const char *key, JsonNode *node, gpointer line)
{
  static const char *const hidden[] = { "time", "type", "since", "source", "verdict",
                                        "host", "fix",  "prev",  "format", NULL };
  g_autofree char *value = output_format (entry, key);

  if (g_str_equal (key, "rules") && JSON_NODE_HOLDS_ARRAY (node))
    append_rules (line, json_node_get_array (node));
  else if (g_str_equal (key, "argv"))
    g_string_append_printf (line, " %s ", value);
  else if (!g_strv_contains (hidden, key) && !g_str_equal (value, "-"))
    g_string_append_printf (line, strchr (value, ' ') != NULL ? " %s=\"%s\"" : " %s=%s", key,
                            value);
}

static void
print_entry (JsonObject *entry, gpointer data)
{
  const Listing *listing = data;
  g_autofree char *type = output_format (entry, "type");
  g_autofree char *time = output_format (entry, "time");
  g_autofree char *verdict = output_format (entry, "verdict");
  g_autofree char *host = output_format (entry, "host");
  g_autoptr (GString) line = g_string_new (NULL);

  if (listing->types != NULL && !g_strv_contains ((const char *const *) listing->types, type))
    return;
  if (listing->json)
    output_json_line (entry);
  else
    {
      if (g_strcmp0 (json_object_get_string_member_with_default (entry, "source", ""), "guest")
          == 0)
        g_string_append (line, " [guest]");
      if (json_object_has_member (entry, "verdict"))
        g_string_append_printf (line, " %-5s %s", verdict, host);
      else if (json_object_has_member (entry, "host"))
        g_string_append_printf (line, " %s", host);
      json_object_foreach_member (entry, append_field, line);
      printf ("%s  %-7s%s\n", time, type, line->str);
    }
  fflush (stdout);
}

int
command_session_log (Cli *cli)
{
  g_autoptr (GError) error = NULL;
  g_auto (GStrv) types = NULL;
  gboolean follow = FALSE;
  const GOptionEntry options[] = {
    { "follow", 'f', 0, G_OPTION_ARG_NONE, &follow, "Go on until the session ends", NULL },
    { "type", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &types,
      "Only entries of this type, such as net, dns or exec", "TYPE" },
    G_OPTION_ENTRY_NULL,
  };

  if (!cli_parse (cli, options))
    return EXIT_USAGE;
  for (GStrv type = types; type != NULL && *type != NULL; type++)
    if (!g_strv_contains (known_types, *type))
      {
        g_autofree char *known = g_strjoinv (", ", (GStrv) known_types);

        return cli_usage_error (cli, "there is no type '%s'\nChoose one of: %s.", *type, known);
      }
  if (vmctl_client_read_log (cli->client, cli->arguments[0], follow, print_entry,
                             &(Listing){ cli->json, types }, cli->cancellable, &error))
    return 0;
  return cli_fail (cli, error);
}
