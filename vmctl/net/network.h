/* BRIDGE */
/* Delete this file with the bridges: net/compose.h replaces it. */
#pragma once

#include "base/json.h"
#include "net/compose.h"

#define VMCTL_ON_NETWORK(json, call)                                                               \
  ({                                                                                               \
    g_autoptr (VmctlNetwork) typed = vmctl_network_from_json (json, NULL);                         \
    gboolean bridged = call;                                                                       \
    g_autoptr (JsonObject) changed = vmctl_network_to_json (typed);                                \
    vmctl_json_update (json, changed);                                                             \
    bridged;                                                                                       \
  })
#define vmctl_network_new_old(...) vmctl_network_to_json (&(VmctlNetwork){ .gateway.amend = TRUE })
#define vmctl_network_new(...) vmctl_network_new##__VA_OPT__ (_old) (__VA_ARGS__)
#define vmctl_network_add_rule(json, ...)                                                          \
  VMCTL_ON_NETWORK (json, vmctl_network_add_rule_typed (typed, __VA_ARGS__))
#define vmctl_network_add_setting(json, store, template, settings, key, error)                     \
  VMCTL_ON_NETWORK (                                                                               \
      json, vmctl_network_add_rules (                                                              \
                typed, store, template,                                                            \
                vmctl_settings_get_all (                                                           \
                    settings, (char *) (&(settings) + 1)                                           \
                                  + vmctl_option_find (vmctl_session_options, key)->offset),       \
                FALSE, error))
#define vmctl_network_settle_secrets(json, ...)                                                    \
  VMCTL_ON_NETWORK (json, vmctl_network_settle_secrets_typed (typed, __VA_ARGS__))
#define vmctl_network_from_settings(store, template, settings, ...)                                \
  vmctl_network_to_json (vmctl_network_from_settings_typed (                                       \
      store, template, settings, (VmctlSpec *) (&(settings) + 1), __VA_ARGS__))
/* END BRIDGE */
