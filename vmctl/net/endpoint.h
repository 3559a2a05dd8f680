/* A rule for requests to one HTTPS host, as a login has them: "[METHOD,... ]HOST[:PORT]/PATH". */
#pragma once

#include "net/rule.h"

/* "https://" may stand before the host. The rule always has a port. */
gboolean vmctl_endpoint_parse (const char *text, VmctlRule *endpoint, GError **error);

/* Only a @path with no escape, and no name that is empty or begins with a dot, can match. */
gboolean vmctl_endpoint_matches (const VmctlRule *endpoint, const char *method, const char *host,
                                 guint16 port, const char *path);

/* For a VmctlOption. */
gboolean vmctl_check_endpoint (const char *text, GError **error);
