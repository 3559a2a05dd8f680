/* Checks the host of every HTTP/1 request on a connection. http-parser does the reading. */
#pragma once

#include <gio/gio.h>

typedef struct HttpCheck HttpCheck;

/* With @proxy_headers, requests are rewritten for a proxy, unless the first asks for an upgrade. */
HttpCheck *http_check_new (const char *host, const char *proxy_headers);
void http_check_free (HttpCheck *check);

/* Appends to @out what has passed. *@used is less than @size only where HTTP has ended. */
gboolean http_check_feed (HttpCheck *check, const guint8 *data, gsize size, gsize *used,
                          GByteArray *out, GError **error);

gboolean http_check_rewrites (const HttpCheck *check);
/* Whether what follows may be another protocol. */
gboolean http_check_has_left_http (const HttpCheck *check);
