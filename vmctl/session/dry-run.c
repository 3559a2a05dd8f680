/* What a start would do, with nothing built or run. */
#include "session/dry-run.h"

#include "base/text.h"
#include "net/compose.h"
#include "net/mandate.h"
#include "project/share-settings.h"
#include "session/container-choice.h"
#include "session/credentials.h"
#include "session/my-settings.h"
#include "template/template.h"

static JsonObject *
show (const char *value, const char *source)
{
  g_autofree char *text = vmctl_text_escape_bytes (value);
  g_autoptr (JsonNode) node = json_node_init_string (json_node_alloc (), text);

  return vmctl_shown_setting_to_json (&(VmctlShownSetting){ node, NULL, source });
}

static void
show_rules (JsonObject *all, const char *name, const GPtrArray *rules)
{
  if (!json_object_has_member (all, name))
    json_object_set_array_member (all, name, json_array_new ());
  VMCTL_FOREACH (VmctlMandateRule, rule, rules)
    json_array_add_object_element (json_object_get_array_member (all, name),
                                   show (rule->written, rule->source));
}

static void
show_mandate (JsonObject *all, const VmctlMandateFile *file)
{
  g_autofree char *digest = g_strconcat ("sha256:", file->digest, NULL);

  json_object_set_object_member (all, "policy", show (digest, VMCTL_MANDATE_PATH));
  show_rules (all, "deny", file->deny);
  if (file->allow_only != NULL && file->allow_only->len == 0)
    show_rules (all, "allow-only",
                &(GPtrArray){ (gpointer[]){ &(VmctlMandateRule){ .written = "(nothing)",
                                                                 file->allow_only_source } },
                              1 });
  else if (file->allow_only != NULL)
    show_rules (all, "allow-only", file->allow_only);
  if (file->log != VMCTL_LOGGER_NONE)
    json_object_set_object_member (all, "log", show (vmctl_loggers[file->log], VMCTL_MANDATE_PATH));
}

/* Takes out of the settings each allow that the mandate leaves nothing of. */
static gboolean
narrow (VmctlStore *store, VmctlDefinition *agent, GError **error)
{
  g_autoptr (VmctlLayer) template = vmctl_template_open_current (store, agent->spec.template);
  g_autoptr (VmctlNetwork) network =
      vmctl_network_from_settings (store, template, agent->settings, &agent->spec, FALSE, error);
  g_auto (GStrv) allowed = g_strdupv (agent->spec.allow);

  if (network == NULL || network->gateway.mandate == NULL)
    return network != NULL;
  for (GStrv notice = network->notices; *notice != NULL; notice++)
    vmctl_notice (&store->progress, "%s", *notice);
  for (GStrv rule = allowed; *rule != NULL; rule++)
    {
      g_autoptr (VmctlNetwork) alone = vmctl_network_new ();
      g_autofree char *removal = g_strconcat ("-", *rule, NULL);

      if (vmctl_network_add_rule (alone, store, template, *rule, FALSE, NULL, NULL)
          && !vmctl_mandate_check_amendment (network->gateway.mandate, alone->gateway.rules, NULL))
        vmctl_settings_set (agent->settings, "allow", removal, VMCTL_MANDATE_PATH, NULL);
    }
  return TRUE;
}

JsonObject *
vmctl_dry_run (VmctlStore *store, const VmctlRequest *request, GError **error)
{
  g_autoptr (VmctlDefinition) agent = vmctl_request_resolve (store, request, error);
  /* Made only for its checks. */
  g_autoptr (VmctlShare) share =
      agent != NULL ? vmctl_share_from_spec (store, &agent->spec, error) : NULL;
  g_autoptr (VmctlMandateFile) file = share != NULL ? vmctl_mandate_file_load (error) : NULL;

  if (file == NULL)
    return NULL;
  vmctl_request_announce_overruled (store, agent);
  if (file->digest != NULL && !narrow (store, agent, error))
    return NULL;
  vmctl_credentials_hide (agent);
  vmctl_my_settings_settle (store, agent, FALSE);

  g_autoptr (JsonObject) all = vmctl_settings_describe (agent->settings);

  if (!vmctl_my_settings_show (store, agent, share, all, error))
    return NULL;
  vmctl_container_choice_show (store, agent, all);
  if (file->digest != NULL)
    show_mandate (all, file);
  return g_steal_pointer (&all);
}
