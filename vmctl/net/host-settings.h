/* How the host itself reaches the network: its proxy and its extra CAs. */
#pragma once

#include "model/network.h"

/* The variable @name of @env, in lower case or else in upper; NULL if both are empty. */
const char *vmctl_host_variable (char **env, const char *name);

/* The proxies that the variables in @env name. */
VmctlProxies *vmctl_host_proxies (char **env, GError **error);

/* The certificates that the host trusts beyond the usual ones, in PEM; "" if there are none. */
char *vmctl_host_extra_cas (void);
/* Appends the certificates of @pem that are not in @seen, and no other part of @pem. */
void vmctl_collect_certificates (const char *pem, GHashTable *seen, GString *out);
