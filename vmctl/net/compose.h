/* Composes a machine's network from the user's rules and the host's settings. */
#pragma once

#include "model/network.h"
#include "model/spec.h"
#include "net/rule.h"
#include "settings/settings.h"
#include "store/layer.h"

/* Where Debian and its kin keep the certificates that they trust, host and guest alike. */
#define VMCTL_CA_BUNDLE "/etc/ssl/certs/ca-certificates.crt"

/* Adds one rule. Mirror presets read the defaults of @template, which may be NULL. */
gboolean vmctl_network_add_rule (VmctlNetwork *network, VmctlStore *store, VmctlLayer *template,
                                 const char *text, gboolean deny, const char *source,
                                 GError **error);
/* The same for a list of VmctlSetting. */
gboolean vmctl_network_add_rules (VmctlNetwork *network, VmctlStore *store, VmctlLayer *template,
                                  const GList *rules, gboolean deny, GError **error);
/* The whole network of a session or of a build, with the host's proxies and CAs. */
VmctlNetwork *vmctl_network_from_settings (VmctlStore *store, VmctlLayer *template,
                                           VmctlSettings *settings, const VmctlSpec *spec,
                                           gboolean for_build, GError **error);

/* For a VmctlOption. */
gboolean vmctl_check_rule (const char *text, GError **error);

/* Adds @rule, which is one of those that the user's rule @origin stands for. */
void vmctl_network_add_entry (VmctlNetwork *network, const VmctlPolicyRule *origin,
                              const VmctlRule *rule, gboolean trusted);
/* Allows the mirrors of @tool, and sets the guest's tool up for them. Their logins become secrets
 * that serve only for reading. @template may be NULL. */
void vmctl_network_add_mirrors (VmctlNetwork *network, const VmctlPolicyRule *origin,
                                VmctlLayer *template, VmctlPackageTool tool);
void vmctl_network_add_file (VmctlNetwork *network, const char *path, const char *content,
                             gboolean append);
/* Writes or extends the machine-wide settings of the guest's npm. */
void vmctl_network_add_npm_settings (VmctlNetwork *network, const char *text, gboolean append);
/* Has the guest trust the certificates in @pem. */
void vmctl_network_trust (VmctlNetwork *network, const char *pem);
