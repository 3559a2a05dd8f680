/* VmctlClient's calls about the network. */
#include "api/objects-private.h"
#include "base/fd.h"
#include "evidence/amendments.h"
#include "history/record.h"
#include "net/compose.h"
#include "net/mandate.h"
#include "net/policy-check.h"
#include "net/secret.h"
#include "session/ports.h"
#include "session/required.h"
#include "template/template.h"

/* Has the session carry out @order, and describes the session afterwards. A NULL @record stands for
 * a step that has failed already. */
static JsonNode *
ask (VmctlClient *client, const VmctlRecord *record, const VmctlOrder *order, int fd,
     GCancellable *cancellable, GError **error)
{
  g_autoptr (VmctlLink) link =
      record != NULL ? vmctl_link_ask (client->store, record, order, fd, cancellable, error) : NULL;

  return vmctl_return (link != NULL, error)
             ? vmctl_client_show_session (client, link->session, error)
             : NULL;
}

static JsonNode *
amend (VmctlClient *client, const char *session, const char *const *rules, gboolean deny,
       GCancellable *cancellable, GError **error)
{
  g_autoptr (VmctlRecord) record = vmctl_session_find (client->store, session, error);
  g_autoptr (VmctlLayer) layer =
      record != NULL ? vmctl_layer_open (client->store, record->start.layer, NULL) : NULL;
  g_autoptr (VmctlNetwork) network = vmctl_network_new ();
  gboolean valid = record != NULL;

  network->gateway.amend = TRUE;
  for (; valid && *rules != NULL; rules++)
    valid = vmctl_network_add_rule (network, client->store, layer, *rules, deny,
                                    deny ? "session deny" : VMCTL_SOURCE_SESSION_ALLOW, error);
  /* A deny only narrows, so it works even while the mandate can't be read. */
  valid = valid
          && (deny
              || (vmctl_required_check_addition ("allow", error)
                  && vmctl_network_obey_mandate (network, layer, FALSE, error)));
  vmctl_network_reach_git_by_https (network);
  valid = valid && vmctl_network_settle_secrets (network, &client->store->progress, error);
  return ask (client, valid ? record : NULL, &(VmctlOrder){ VMCTL_ORDER_AMEND, .network = network },
              -1, cancellable, error);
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
  g_autoptr (VmctlRecord) record = vmctl_session_find (client->store, session, error);
  VmctlOrder order = { VMCTL_ORDER_PUBLISH };
  vmctl_autofd int listener = record != NULL && vmctl_required_check_addition ("publish", error)
                                  ? vmctl_ports_listen (ports, &order.port, error)
                                  : -1;

  return ask (client, listener >= 0 ? record : NULL, &order, listener, cancellable, error);
}

JsonNode *
vmctl_client_unpublish (VmctlClient *client, const char *session, const char *port,
                        GCancellable *cancellable, GError **error)
{
  guint16 host_port = 0;
  guint16 guest_port = 0;
  g_autoptr (VmctlRecord) record = vmctl_ports_parse (port, &host_port, &guest_port, error)
                                       ? vmctl_session_find (client->store, session, error)
                                       : NULL;
  VmctlOrder order = { VMCTL_ORDER_UNPUBLISH, .port = host_port != 0 ? host_port : guest_port };

  return ask (client, record, &order, -1, cancellable, error);
}

JsonNode *
vmctl_client_check_policy (VmctlClient *client, VmctlOptions *options, const char *destination,
                           GError **error)
{
  g_autoptr (VmctlDefinition) agent =
      vmctl_request_gather (client->store, &options->request, error);
  g_autoptr (VmctlPolicyCheck) question =
      agent != NULL ? vmctl_policy_check_parse (destination, error) : NULL;

  if (question == NULL)
    return vmctl_return_object (NULL, error);

  const char *name = agent->spec.template;
  g_autoptr (VmctlLayer) template = vmctl_template_open_current (client->store, name);
  g_autoptr (VmctlNetwork) network = vmctl_network_from_settings (
      client->store, template, agent->settings, &agent->spec, FALSE, error);

  if (network != NULL && template == NULL && network->needs_template)
    vmctl_notice (&client->store->progress,
                  "template '%s' is not built yet, so its package mirrors are left out", name);
  return vmctl_return_value (
      vmctl_policy_check, network != NULL ? vmctl_policy_check (network, question) : NULL, error);
}
