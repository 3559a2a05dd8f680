/* VmctlClient's calls about the network. */
#include "net/network.h"

#include "api/objects-private.h"
#include "base/error.h"
#include "base/fd.h"
#include "base/json.h"
#include "history/inspect.h"
#include "history/record.h"
#include "net/policy.h"
#include "net/secret.h"
#include "session/log-reader.h"
#include "session/ports.h"
#include "template/template.h"

static JsonNode *
ask (VmctlClient *client, JsonObject *record, JsonObject *request, int fd,
     GCancellable *cancellable, GError **error)
{
  g_autoptr (VmctlLink) link =
      vmctl_link_ask (client->store, record, request, fd, cancellable, error);

  return link != NULL ? vmctl_client_show_session (client, link->session, error) : NULL;
}

static JsonNode *
amend (VmctlClient *client, const char *session, const char *const *rules, gboolean deny,
       GCancellable *cancellable, GError **error)
{
  g_autoptr (JsonObject) record = vmctl_session_find (client->store, session, error);

  if (record == NULL)
    return NULL;

  g_autoptr (VmctlLayer) layer =
      vmctl_layer_open (client->store, vmctl_json_string (record, "layer"), NULL);
  g_autoptr (JsonObject) request = vmctl_json_new ("op", "amend");
  JsonObject *network = vmctl_network_new (TRUE, NULL);

  json_object_set_object_member (request, "network", network);
  for (; *rules != NULL; rules++)
    if (!vmctl_network_add_rule (network, client->store, layer, *rules, deny,
                                 deny ? "session deny" : "session allow", error))
      return NULL;
  return vmctl_network_settle_secrets (network, &client->store->progress, error)
             ? ask (client, record, request, -1, cancellable, error)
             : NULL;
}

JsonNode *
vmctl_client_allow (VmctlClient *client, const char *session, const char *const *rules,
                    GCancellable *cancellable, GError **error)
{
  return amend (client, session, rules, FALSE, cancellable, error);
}

JsonNode *
vmctl_client_deny (VmctlClient *client, const char *session, const char *const *rules,
                   GCancellable *cancellable, GError **error)
{
  return amend (client, session, rules, TRUE, cancellable, error);
}

JsonNode *
vmctl_client_publish (VmctlClient *client, const char *session, const char *ports,
                      GCancellable *cancellable, GError **error)
{
  g_autoptr (JsonObject) record = vmctl_session_find (client->store, session, error);
  g_autoptr (JsonObject) request = vmctl_json_new ("op", "publish");
  guint16 port = 0;
  vmctl_autofd int listener = record != NULL ? vmctl_ports_listen (ports, &port, error) : -1;

  json_object_set_int_member (request, "port", port);
  return listener >= 0 ? ask (client, record, request, listener, cancellable, error) : NULL;
}

JsonNode *
vmctl_client_unpublish (VmctlClient *client, const char *session, const char *port,
                        GCancellable *cancellable, GError **error)
{
  guint16 host_port = 0;
  guint16 guest_port = 0;
  g_autoptr (JsonObject) record = vmctl_ports_parse (port, &host_port, &guest_port, error)
                                      ? vmctl_session_find (client->store, session, error)
                                      : NULL;
  g_autoptr (JsonObject) request = vmctl_json_new ("op", "unpublish");

  json_object_set_int_member (request, "port", host_port != 0 ? host_port : guest_port);
  return record != NULL ? ask (client, record, request, -1, cancellable, error) : NULL;
}

gboolean
vmctl_client_read_log (VmctlClient *client, const char *session, gboolean follow, VmctlLogFunc func,
                       gpointer user_data, GCancellable *cancellable, GError **error)
{
  g_autoptr (VmctlEvidence) evidence =
      vmctl_evidence_open (client->store, session, cancellable, error);

  return evidence != NULL
         && vmctl_session_read_log (evidence->store, evidence->record, follow, func, user_data,
                                    cancellable, error);
}

static JsonObject *
describe_verdict (JsonObject *network, const char *host, guint16 port)
{
  g_autoptr (VmctlPolicy) policy = vmctl_policy_new ();
  JsonObject *result = vmctl_json_new ("host", host);

  vmctl_policy_add (policy, vmctl_json_array (network, "rules"));

  VmctlVerdict verdict = vmctl_policy_decide (policy, host, port);
  g_autofree char *fix = verdict.rule == NULL ? vmctl_policy_suggest (host, port) : NULL;

  json_object_set_int_member (result, "port", port);
  json_object_set_string_member (result, "verdict", verdict.allowed ? "allow" : "deny");
  vmctl_json_set_bytes (result, "rule", verdict.rule);
  vmctl_json_set_bytes (result, "source", verdict.source);
  vmctl_json_set_bytes (result, "fix", fix);
  return result;
}

JsonNode *
vmctl_client_check_policy (VmctlClient *client, VmctlOptions *options, const char *destination,
                           GError **error)
{
  g_autoptr (VmctlDefinition) plan = vmctl_plan_settings (client->store, &options->request, error);
  VmctlRule rule;

  if (plan == NULL || !vmctl_rule_parse (destination, &rule, error))
    return NULL;
  if (!vmctl_rule_is_one_host (&rule))
    return vmctl_fail_null (error, INVALID_ARGUMENT,
                            "'%s' is more than one host\nGive HOST or HOST:PORT.", destination);

  const char *name = vmctl_settings_text (plan->settings, "template");
  g_autoptr (VmctlLayer) template = vmctl_template_open_current (client->store, name);
  g_autoptr (JsonObject) network =
      vmctl_network_from_settings (client->store, template, plan->settings, FALSE, error);
  g_autofree char *host = vmctl_rule_host (&rule);

  if (network == NULL)
    return NULL;
  if (template == NULL && vmctl_json_bool (network, "needs_template"))
    vmctl_notice (&client->store->progress,
                  "template '%s' is not built yet, so its package mirrors are left out", name);
  return vmctl_object_result (
      describe_verdict (network, host, rule.port != 0 ? rule.port : VMCTL_HTTPS_PORT));
}
