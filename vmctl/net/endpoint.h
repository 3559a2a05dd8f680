/* A pattern for requests to one host, written as "[METHOD,... ]HOST[:PORT]/PATH". */
#pragma once

#include "model/network.h"

/* "https://" may stand before the host. */
VmctlEndpoint *vmctl_endpoint_parse (const char *text, GError **error);

/* A @path that a server might read as another path matches nothing. */
gboolean vmctl_endpoint_matches (const VmctlEndpoint *endpoint, const char *method,
                                 const char *host, guint16 port, const char *path);

/* For a VmctlOption. */
gboolean vmctl_check_endpoint (const char *text, GError **error);
