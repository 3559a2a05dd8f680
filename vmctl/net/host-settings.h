/* How the host itself reaches the network: its proxy and its extra CAs. */
#pragma once

#include <json-glib/json-glib.h>

/* The variable @name of @env, in lower case or else in upper; NULL if both are empty. */
const char *vmctl_host_variable (char **env, const char *name);

/* {"http", "https", "exceptions"}, from the variables in @env. */
JsonObject *vmctl_host_proxies (char **env, GError **error);

/* The certificates that the host trusts beyond the usual ones, in PEM; "" if there are none. */
char *vmctl_host_extra_cas (void);
/* Appends the certificates of @pem that are not in @seen, and nothing else of it. */
void vmctl_collect_certificates (const char *pem, GHashTable *seen, GString *out);
