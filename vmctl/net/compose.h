/* Composes a machine's network from the user's rules and the host's settings. */
#pragma once

#include "ipc/trust.h"
#include "model/network.h"
#include "model/spec.h"
#include "net/rule.h"
#include "settings/settings.h"
#include "store/layer.h"

/* Adds one rule. Mirror presets read the defaults of @template, which may be NULL. */
gboolean vmctl_network_add_rule (VmctlNetwork *network, VmctlStore *store, VmctlLayer *template,
                                 const char *text, gboolean deny, const char *source,
                                 GError **error);
/* The same for a list of VmctlSetting. */
gboolean vmctl_network_add_rules (VmctlNetwork *network, VmctlStore *store, VmctlLayer *template,
                                  const GList *rules, gboolean deny, GError **error);
/* The whole network of a session or of a build, with the host's proxies and CAs, and under the
 * computer's mandate. */
VmctlNetwork *vmctl_network_from_settings (VmctlStore *store, VmctlLayer *template,
                                           VmctlSettings *settings, const VmctlSpec *spec,
                                           gboolean for_build, GError **error);

/* For a VmctlOption. */
gboolean vmctl_check_rule (const char *text, GError **error);

/* Adds @rule, which is one of those that the user's rule @origin stands for. */
void vmctl_network_add_entry (VmctlNetwork *network, const VmctlPolicyRule *origin,
                              const VmctlRule *rule, gboolean trusted);
/* The same for a @place that has no methods. An allow covers GET and HEAD there, and a deny all. */
void vmctl_network_add_downloads (VmctlNetwork *network, const VmctlPolicyRule *origin,
                                  const VmctlRule *place, gboolean trusted);
/* Adds the rules of the preset @name. @template may be NULL. */
gboolean vmctl_network_add_preset (VmctlNetwork *network, const VmctlPolicyRule *origin,
                                   VmctlStore *store, VmctlLayer *template, const char *name,
                                   GError **error);
/* Has the guest's git use HTTPS for SSH remotes on each host that has a READ rule and no SSH. */
void vmctl_network_reach_git_by_https (VmctlNetwork *network);
/* Has the guest's git use https://@site for SSH remotes on @host, and adds the settings
 * @more. */
void vmctl_network_add_git_site (VmctlNetwork *network, const char *host, const char *site,
                                 const char *more);
void vmctl_network_add_file (VmctlNetwork *network, const char *path, const char *content,
                             gboolean append);
/* Has the guest trust the certificates in @pem. */
void vmctl_network_trust (VmctlNetwork *network, const char *pem);
