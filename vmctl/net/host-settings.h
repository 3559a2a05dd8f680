/* How the host itself reaches the network: its proxy, its extra CAs, and its package mirrors. Only
 * the user's and the system's files are read, never a project's, which a guest can write. */
#pragma once

#include <json-glib/json-glib.h>

/* {"http", "https", "exceptions"}, from the variables in @env. */
JsonObject *vmctl_host_proxies (char **env, GError **error);

/* The certificates that the host trusts beyond the usual ones, in PEM; "" if there are none. */
char *vmctl_host_extra_cas (void);
/* Appends the certificates of @pem that are not in @seen, and nothing else of it. */
void vmctl_collect_certificates (const char *pem, GHashTable *seen, GString *out);

/* Both give "KEY=URL" settings, in the tool's own words. Empty if the host has none. */
GStrv vmctl_host_npm_settings (void);
GStrv vmctl_host_pip_settings (void);
/* The files that npm would read, each overriding the last. */
GStrv vmctl_host_npm_files (void);
