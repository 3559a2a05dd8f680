/* A diff's findings as SARIF 2.1.0. The document is built as a GVariant, whose text form looks like
 * the JSON that it becomes. */
#include "cli/sarif.h"

#include "base/text.h"
#include "cli/format.h"
#include "model/overview.h"

#include <vmctl/vmctl.h>

#define SCHEMA                                                                                     \
  "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"

static const struct
{
  const char *level;
  const char *severity; /* GitHub ranks findings by this. */
} levels[] = {
  [VMCTL_LEVEL_NONE] = { "none", "0.0" },
  [VMCTL_LEVEL_LOW] = { "note", "2.0" },
  [VMCTL_LEVEL_MEDIUM] = { "warning", "5.0" },
  [VMCTL_LEVEL_HIGH] = { "error", "8.0" },
};

static const char *
make_printable (const char *text)
{
  return format_keep (vmctl_text_printable (text));
}

/* In a message, brackets make a link and braces a placeholder. */
static GVariant *
new_message (const char *text)
{
  g_autoptr (GString) escaped = g_string_new (NULL);

  for (const char *c = make_printable (text); *c != '\0'; c++)
    {
      if (strchr ("[]\\{}", *c) != NULL)
        g_string_append_c (escaped, strchr ("{}", *c) != NULL ? *c : '\\');
      g_string_append_c (escaped, *c);
    }
  return g_variant_new_parsed ("{'text': <%s>}", escaped->str);
}

static GVariant *
new_location (const char *base, const char *path)
{
  gboolean is_note = g_str_has_prefix (path, VMCTL_MEMORY_PREFIX);
  g_autofree char *uri = g_uri_escape_string (
      path + (is_note ? strlen (VMCTL_MEMORY_PREFIX) : *path == '/'), "/", FALSE);

  return g_variant_new_parsed (
      "{'physicalLocation': <{'artifactLocation': <{'uri': <%s>, 'uriBaseId': <%s>}>,"
      "                       'region': <{'startLine': <1>}>}>}",
      uri, is_note ? "MEMORY" : base);
}

static GVariant *
new_locations (const VmctlFinding *finding)
{
  GVariantBuilder list = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE ("aa{sv}"));

  VMCTL_FOREACH (VmctlPlace, place, finding->places)
    g_variant_builder_add_value (
        &list, new_location (place->reach == VMCTL_REACH_DISK || place->reach == VMCTL_REACH_KEPT
                                 ? "GUEST"
                                 : "PROJECT",
                             place->path));
  if (finding->places->len == 0)
    g_variant_builder_add_value (&list, new_location ("SESSION", "log.jsonl"));
  return g_variant_builder_end (&list);
}

static GVariant *
new_rule (const VmctlFlag *flag)
{
  const char *tags[] = { "security",
                         flag->technique != NULL ? make_printable (flag->technique) : NULL, NULL };

  return g_variant_new_parsed ("{'id': <%s>, 'shortDescription': <%@a{sv}>,"
                               " 'defaultConfiguration': <{'level': <%s>}>,"
                               " 'properties': <{'tags': <%^as>, 'security-severity': <%s>}>}",
                               make_printable (flag->rule), new_message (flag->why),
                               levels[flag->level].level, tags, levels[flag->level].severity);
}

static GVariant *
new_result (const VmctlFinding *finding)
{
  const VmctlPlace *first = finding->places->len > 0 ? finding->places->pdata[0] : NULL;
  g_autoptr (GString) text = g_string_new (finding->flag.why);
  const char *identity =
      format_text ("%s %s", finding->flag.rule, first != NULL ? first->path : "");

  VMCTL_FOREACH (VmctlFlag, flag, finding->also)
    g_string_append_printf (text, " %s", flag->why);
  if (finding->cause != NULL)
    g_string_append_printf (text, " It comes from %s.", finding->cause);
  if (first != NULL && first->commit != NULL)
    g_string_append_printf (text, " It is in commit %s.", first->commit);
  return g_variant_new_parsed (
      "{'ruleId': <%s>, 'level': <%s>, 'message': <%@a{sv}>, 'locations': <%@aa{sv}>,"
      " 'partialFingerprints': <{'ruleAndPath/v1': <%s>}>,"
      " 'properties': <{'level': <%s>, 'reach': <%s>, 'count': <%x>}>}",
      make_printable (finding->flag.rule), levels[finding->flag.level].level,
      new_message (text->str), new_locations (finding),
      format_keep (g_compute_checksum_for_string (G_CHECKSUM_SHA256, identity, -1)),
      vmctl_levels[finding->flag.level], vmctl_reaches[finding->reach], finding->count);
}

static GVariant *
new_invocation (const VmctlSessionVerdict *verdict)
{
  GVariantBuilder notifications = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE ("aa{sv}"));
  g_autoptr (GPtrArray) list = vmctl_verdict_list_circumstances (verdict);

  VMCTL_FOREACH (VmctlCircumstance, each, list)
    g_variant_builder_add_parsed (
        &notifications, "{'level': <'warning'>, 'message': <%@a{sv}>}",
        new_message (format_text ("%s: %s", each->label, each->sentence)));
  return g_variant_new_parsed (
      "{'executionSuccessful': <%b>, 'toolExecutionNotifications': <%@aa{sv}>}",
      !verdict->unreadable, g_variant_builder_end (&notifications));
}

JsonNode *
sarif_from_diff (const VmctlDiff *diff)
{
  GVariantBuilder rules = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE ("aa{sv}"));
  GVariantBuilder results = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE ("aa{sv}"));
  g_autoptr (GHashTable) named = g_hash_table_new (g_str_hash, g_str_equal);

  VMCTL_FOREACH (VmctlFinding, finding, diff->verdict.findings)
    {
      if (g_hash_table_add (named, (gpointer) finding->flag.rule))
        g_variant_builder_add_value (&rules, new_rule (&finding->flag));
      g_variant_builder_add_value (&results, new_result (finding));
    }

  g_autoptr (GVariant) document = g_variant_ref_sink (g_variant_new_parsed (
      "{'$schema': <%s>, 'version': <'2.1.0'>, 'runs': <[{"
      "  'tool': <{'driver': <{'name': <'vmctl'>, 'version': <%s>, 'rules': <%@aa{sv}>}>}>,"
      "  'automationDetails': <{'id': <%s>}>,"
      "  'originalUriBaseIds': <{"
      "    'PROJECT': <{'description': <{'text': <'The top of the project.'>}>}>,"
      "    'MEMORY': <{'description': <{'text': <'The memory of the agent.'>}>}>,"
      "    'GUEST': <{'description': <{'text': <'The root of the disk of the VM.'>}>}>,"
      "    'SESSION': <{'description': <{'text': <'The folder of the session.'>}>}>}>,"
      "  'invocations': <[%@a{sv}]>, 'results': <%@aa{sv}>}]>}",
      SCHEMA, vmctl_get_version (), g_variant_builder_end (&rules),
      format_text ("vmctl/%s", make_printable (diff->session != NULL ? diff->session : "")),
      new_invocation (&diff->verdict), g_variant_builder_end (&results)));

  return json_gvariant_serialize (document);
}
