/* Looks at what the guest sends on one connection, so that a server which hosts many names serves
 * only the allowed one. A TLS server name, or the host of any HTTP/1 request, must be the name that
 * the connection was made to. Other protocols pass as they are. */
#pragma once

#include <gio/gio.h>

typedef struct Inspector Inspector;

/* With @proxy_headers, which may be "", plain requests are rewritten for an HTTP proxy. */
Inspector *inspector_new (const char *host, const char *proxy_headers);
void inspector_free (Inspector *inspector);

/* Appends to @out what may now be sent on; a greeting or a request's head is held until it is
 * whole. After a failure nothing more may be sent. */
gboolean inspector_feed (Inspector *inspector, const guint8 *data, gsize size, GByteArray *out,
                         GError **error);

/* Whether the output is for the proxy itself, and not for a tunnel. Known once there is output. */
gboolean inspector_speaks_to_proxy (const Inspector *inspector);
/* Whether all further bytes pass unseen. */
gboolean inspector_is_done (const Inspector *inspector);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Inspector, inspector_free)
