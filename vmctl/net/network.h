/* Turns a user's rules and the host's settings into a network: the JSON object that a machine is
 * given. Its "rules", "proxies", "cas", "watched", "secrets", "login" and "certificate" are for the
 * gateway, and its "files" and "env" for the guest. */
#pragma once

#include "model/network.h"
#include "net/rule.h"
#include "settings/settings.h"
#include "store/layer.h"

/* With the host's proxies and CAs, or for a change to a running session with neither. */
/* BRIDGE */
JsonObject *vmctl_network_new_old (gboolean is_amendment, GError **error);
#define vmctl_network_new(...) vmctl_network_new##__VA_OPT__ (_old) (__VA_ARGS__)
/* END BRIDGE */

/* Adds one rule. Mirror presets read the defaults of @template, which may be NULL. */
gboolean vmctl_network_add_rule (JsonObject *network, VmctlStore *store, VmctlLayer *template,
                                 const char *text, gboolean deny, const char *source,
                                 GError **error);

/* Adds each rule under @key; for "secret", the hosts. */
gboolean vmctl_network_add_setting (JsonObject *network, VmctlStore *store, VmctlLayer *template,
                                    VmctlSettings *settings, const char *key, GError **error);

/* The whole network of a session, or of a build. */
JsonObject *vmctl_network_from_settings (VmctlStore *store, VmctlLayer *template,
                                         VmctlSettings *settings, gboolean for_build,
                                         GError **error);

/* For a VmctlKey. */
gboolean vmctl_check_rule (const char *text, GError **error);

/* For the parts that fill a network in. */

/* Where Debian and its kin keep the certificates that they trust, host and guest alike. */
#define VMCTL_CA_BUNDLE "/etc/ssl/certs/ca-certificates.crt"

/* A rule as it was given, while it is being expanded. */
typedef struct
{
  JsonObject *network;
  const char *written;
  const char *source;
  gboolean deny;
} VmctlRuleOrigin;

void vmctl_network_add_entry (const VmctlRuleOrigin *origin, const VmctlRule *rule,
                              gboolean trusted);
void vmctl_network_add_file (JsonObject *network, const char *path, const char *content,
                             gboolean append);
/* Has the guest trust the certificates in @pem. */
void vmctl_network_trust (JsonObject *network, const char *pem);
