/* A pattern for requests to one host, written as "[METHOD,... ]HOST[:PORT]/PATH". */
#pragma once

#include <gio/gio.h>

typedef struct
{
  GStrv methods; /* NULL for any. */
  char *host;
  guint16 port;
  char *path; /* A pattern, in which "*" stays within a name and "**" spans names. */
} VmctlEndpoint;

/* "https://" may stand before the host. */
VmctlEndpoint *vmctl_endpoint_parse (const char *text, GError **error);
void vmctl_endpoint_free (VmctlEndpoint *endpoint);

/* A @path that a server might read as another path matches nothing. */
gboolean vmctl_endpoint_matches (const VmctlEndpoint *endpoint, const char *method,
                                 const char *host, guint16 port, const char *path);

/* For a VmctlOption. */
gboolean vmctl_check_endpoint (const char *text, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (VmctlEndpoint, vmctl_endpoint_free)
