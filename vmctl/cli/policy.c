/* vmctl policy check. */
#include "base/program.h"
#include "cli/cli.h"
#include "model/network.h"

#define USUAL_METHODS "GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"

static void
print_check (const VmctlPolicyCheck *check)
{
  g_autoptr (GString) line = g_string_new (format_destination (check->host, check->port));

  if (check->method != NULL)
    g_string_append (g_string_prepend (g_string_prepend_c (line, ' '), check->method), check->path);
  if (check->rule != NULL)
    g_string_append_printf (line, ": by the rule %s, from %s", check->rule,
                            OR_DASH (check->source));
  else if (check->fix != NULL)
    g_string_append_printf (line, ": no rule allows it; --allow %s would",
                            format_words ((GStrv) VMCTL_ARGV (check->fix)));
  if (check->reason != NULL)
    g_string_append_printf (line, " (%s)", check->reason);
  output_line ("%s %s", vmctl_decisions[check->verdict], line->str);
}

static int
policy_check (Cli *cli)
{
  const char *first = cli->arguments[0];
  /* A request need not be in quotes, since no agent is named like a method. */
  gboolean has_agent =
      cli->arguments[1] != NULL && !g_strv_contains (VMCTL_ARGV (USUAL_METHODS), first);
  g_autofree char *asked = g_strjoinv (" ", (GStrv) cli->arguments + has_agent);

  vmctl_options_set_agent (cli->options, has_agent ? first : NULL);

  JsonNode *result = vmctl_client_check_policy (cli->client, cli->options, asked, &cli->error);
  g_autoptr (VmctlPolicyCheck) check =
      vmctl_policy_check_from_json (cli_read (cli, result), &cli->error);

  if (check == NULL)
    return cli_finish (cli);

  if (cli->json)
    output_json (result);
  else
    print_check (check);
  return check->verdict == VMCTL_ALLOW ? 0 : 1;
}

const Command policy_commands[] = {
  { "policy check", "[AGENT] [METHOD] HOST[:PORT][/PATH]",
    "Say whether that is allowed, and by which rule", policy_check, 1, 3, NULL, VMCTL_FOR_POLICY },
  { NULL },
};
