/* Says which protections a session starts without. The files that this reads have been read once
 * already, by the parts of the start that report any fault in them. */
#include "session/loosened.h"

#include "base/files.h"
#include "base/program.h"
#include "base/text.h"
#include "evidence/risk-files.h"
#include "net/rule.h"
#include "project/mandated.h"
#include "session/required.h"
#include "settings/commas.h"
#include "settings/value.h"

#define is_one_of(name, ...) g_strv_contains (VMCTL_ARGV (__VA_ARGS__), name)

typedef struct
{
  VmctlStore *store;
  const VmctlDefinition *agent;
  const VmctlNetwork *network;
  GStrvBuilder *sentences;
  GHashTable *said; /* It owns the sentences. */
} Account;

static void say (const Account *account, const char *format, ...) G_GNUC_PRINTF (2, 3);

static void
say (const Account *account, const char *format, ...)
{
  va_list args;

  va_start (args, format);
  char *sentence = g_strdup_vprintf (format, args);
  va_end (args);

  if (g_hash_table_add (account->said, sentence))
    g_strv_builder_add (account->sentences, sentence);
}

static void
measure_settings (const Account *account, const VmctlRequest *request)
{
  const VmctlSpec *spec = &account->agent->spec;
  gboolean has_project = spec->recorded.share != VMCTL_SHARE_NONE;

  for (GStrv glob = spec->unhide; (has_project || *spec->mount != NULL) && *glob != NULL; glob++)
    say (account, "The guest could read secret files that match '%s' (unhide).", *glob);
  for (GStrv glob = spec->unhold; has_project && *glob != NULL; glob++)
    say (account, "Changes to files that match '%s' were not held back (unhold).", *glob);
  for (GStrv glob = spec->unprivate; has_project && *glob != NULL; glob++)
    say (account, "Toolchain folders that match '%s' were shared with the guest (unprivate).",
         *glob);
  for (GStrv mount = spec->mount; *mount != NULL; mount++)
    say (account, "The guest could read the further folder '%s' (mount).", *mount);
  if (account->network->keys == VMCTL_KEYS_ANY)
    say (account, "Hosts with a secret could be sent other credentials (foreign-keys allow).");
  if (spec->login == VMCTL_LOGIN_IN_GUEST)
    say (account, "The agent's login could live in the VM (login guest).");
  if (spec->recorded.raw_terminal)
    say (account, "The guest's control sequences reached the terminal unfiltered (raw-terminal).");
  if (spec->no_record && !request->is_sign_in)
    say (account, "The terminal was not recorded (no-record).");
}

/* The user's file for @name, if there is one. Sets *@replaces to whether vmctl has one too. */
static char *
find_own_file (VmctlStore *store, const char *kind, const char *name, gboolean *replaces)
{
  g_autofree char *own = vmctl_store_user_file (store, kind, name);
  g_autofree char *relative = g_strdup_printf ("share/%ss/%s.yaml", kind, name);
  g_autofree char *built_in = vmctl_data_path (relative);

  if (!g_file_test (own, G_FILE_TEST_EXISTS))
    return NULL;
  *replaces = g_file_test (built_in, G_FILE_TEST_EXISTS);
  return g_steal_pointer (&own);
}

/* What makes @rule more than an ordinary host, or NULL. */
static const char *
describe_reach (const VmctlRule *rule)
{
  switch (rule->kind)
    {
    case VMCTL_RULE_PUBLIC:
      return "The guest could reach every public host";
    case VMCTL_RULE_DOMAIN:
      return "The guest could reach every host of a domain";
    case VMCTL_RULE_VIA:
      return "Allowed names could lead to addresses that are not public";
    case VMCTL_RULE_NETWORK:
      return rule->bits < 128 ? "The guest could reach a whole range of addresses"
             : vmctl_address_is_public (&rule->network)
                 ? NULL
                 : "The guest could reach an address that is not public";
    default:
      return g_str_equal (rule->name, VMCTL_HOST_LOOPBACK)
                 ? "The guest could reach a service on this computer"
                 : NULL;
    }
}

static void
measure_rules (const Account *account)
{
  const VmctlMandate *mandate = account->network->gateway.mandate;
  gboolean is_bounded = mandate != NULL && mandate->allow_only != NULL;
  VmctlRule rule;

  VMCTL_FOREACH (VmctlPolicyRule, entry, account->network->gateway.rules)
    {
      gboolean replaces = FALSE;

      if (entry->deny || !vmctl_rule_parse (entry->rule, &rule, NULL))
        continue;

      gboolean is_preset = *entry->written == '@' && !g_str_has_prefix (entry->written, "@public");
      g_autofree char *own =
          is_preset ? find_own_file (account->store, "preset", entry->written + 1, &replaces)
                    : NULL;

      if (replaces)
        say (account, "The built-in preset %s was replaced by %s.", entry->written, own);
      /* A built-in preset is as wide as its tool needs. */
      if (describe_reach (&rule) != NULL && (!is_preset || own != NULL))
        say (account, "%s%s (allow '%s').", describe_reach (&rule),
             is_bounded ? ", as far as the computer's policy allows" : "", entry->rule);
    }
}

/* Calls @func with each key of the YAML file at @path and its values. */
static void
walk_file (const Account *account, const char *path,
           void (*func) (const Account *account, const char *path, const char *key, GStrv values))
{
  g_autofree char *text = vmctl_yaml_read (path, NULL);
  g_autoptr (VmctlYaml) yaml = text != NULL ? vmctl_yaml_parse (text, path, NULL) : NULL;
  gsize count = 0;
  yaml_node_pair_t *pairs = vmctl_yaml_pairs (yaml, &count);

  for (gsize i = 0; i < count; i++)
    {
      const VmctlOption any = { vmctl_yaml_text_at (yaml, pairs[i].key), VMCTL_OPTION_LIST };
      const yaml_node_t *node = yaml_document_get_node (yaml, pairs[i].value);
      g_auto (GStrv) values = vmctl_option_read_node (&any, yaml, node, NULL);

      if (values != NULL && *values != NULL && !vmctl_yaml_is_null (node))
        func (account, path, any.name, values);
    }
}

static void
measure_profile_list (const Account *account, const VmctlOption *option, GStrv values)
{
  const VmctlDefinition *agent = account->agent;
  const char *profile = agent->spec.recorded.profile;
  GStrv *member = G_STRUCT_MEMBER_P (&agent->spec, option->offset);
  gboolean protects = is_one_of (option->name, "hide", "hold", "deny", "private");

  for (GStrv value = values; protects && *value != NULL; value++)
    {
      g_autofree char *entry = vmctl_commas_unescape (*value);

      if (*entry != '-' && !g_strv_contains ((const char *const *) *member, entry)
          && !g_strv_contains ((const char *const *) *member, *value))
        say (account, "The profile '%s' has %s '%s', and the session was without it.", profile,
             option->name, entry);
    }
  if (protects || !g_strv_contains ((const char *const *) values, "-*"))
    return;
  for (const GList *link = vmctl_settings_get_all (agent->settings, member); link != NULL;
       link = link->next)
    {
      const VmctlSetting *entry = link->data;
      gboolean holds = member != &agent->spec.allow;

      /* The mandate may have left nothing of an allow. */
      VMCTL_FOREACH (VmctlPolicyRule, rule, account->network->gateway.rules)
        holds |= g_str_equal (rule->written, entry->text);
      if (holds && g_str_has_prefix (entry->source, "--"))
        say (account, "The session had %s '%s', beyond its profile '%s'.", option->name,
             entry->text, profile);
    }
}

static void
measure_profile_key (const Account *account, const char *path, const char *key, GStrv values)
{
  const VmctlDefinition *agent = account->agent;
  const VmctlOption *option = vmctl_option_find (vmctl_session_options, key);
  gint64 number = 0;

  /* The first of these are no protections, and the others are measured against the defaults. */
  if (option == NULL || option->kind == VMCTL_OPTION_TEXT || option->kind == VMCTL_OPTION_COMMAND
      || is_one_of (key, "cpus", "memory", "env", "unhide", "unhold", "unprivate", "mount",
                    "foreign-keys", "login", "raw-terminal"))
    return;
  if (option->kind > VMCTL_OPTION_COMMAND)
    {
      measure_profile_list (account, option, values);
      return;
    }

  const VmctlSetting *own =
      vmctl_settings_get (agent->settings, G_STRUCT_MEMBER_P (&agent->spec, option->offset));

  if (own->text != NULL && vmctl_option_parse (option, *values, &number, NULL)
      && vmctl_option_is_stricter (option, number, own->number))
    say (account, "The profile '%s' has %s %s, and the session had %s %s.",
         agent->spec.recorded.profile, key, *values, key, own->text);
}

static void
measure_profile (const Account *account)
{
  const char *name = account->agent->spec.recorded.profile;
  const char *path = account->agent->profile_path;
  gboolean replaces = FALSE;

  if (path == NULL)
    return;

  g_autofree char *own = find_own_file (account->store, "profile", name, &replaces);

  if (replaces && g_str_equal (own, path))
    say (account, "The built-in profile '%s' was replaced by %s.", name, path);
  walk_file (account, path, measure_profile_key);
}

/* Some lists of share/project.yaml protect, and the others make exceptions. */
static void
measure_file_list (const Account *account, const char *path, const char *key, GStrv values)
{
  gboolean excepts = is_one_of (key, VMCTL_EXCEPTING_LISTS);

  for (GStrv value = values; *value != NULL; value++)
    if (excepts && **value != '-')
      say (account, "'%s' was added to the list '%s' by %s.", *value, key, path);
    else if (!excepts && g_str_equal (*value, "-*"))
      say (account, "The list '%s' was emptied by %s.", key, path);
    else if (!excepts && **value == '-')
      say (account, "'%s' was taken out of the list '%s' by %s.", *value + 1, key, path);
}

GStrv
vmctl_loosened_at_start (VmctlStore *store, const VmctlRequest *request,
                         const VmctlDefinition *agent, const VmctlNetwork *network)
{
  g_autoptr (GStrvBuilder) sentences = g_strv_builder_new ();
  g_autoptr (GHashTable) said = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  const Account account = { store, agent, network, sentences, said };
  g_autofree char *lists = vmctl_path (store->config, "project.yaml");
  g_autoptr (VmctlMandateFile) mandate = vmctl_mandate_file_load (NULL);
  g_auto (GStrv) weakened = vmctl_risks_list_weakened (store);

  measure_settings (&account, request);
  measure_rules (&account);
  measure_profile (&account);
  if ((agent->spec.recorded.share != VMCTL_SHARE_NONE || *agent->spec.mount != NULL)
      && (mandate == NULL || !vmctl_mandate_fixes_file_lists (mandate)))
    walk_file (&account, lists, measure_file_list);
  g_strv_builder_addv (sentences, (const char **) weakened);
  return g_strv_builder_end (sentences);
}
