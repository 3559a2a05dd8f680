/* The inspector's checks of the host that a client names. Each borrows the texts that it is given.
 */
#pragma once

#include <gio/gio.h>

/* Checks the server name in a TLS client's greeting. GnuTLS does the reading. */
typedef struct TlsCheck TlsCheck;

TlsCheck *tls_check_new (const char *host);
void tls_check_free (TlsCheck *check);
/* @stream is all that the client has sent so far. Sets *@whole once the greeting has passed. A
 * greeting with no name passes. */
gboolean tls_check_feed (TlsCheck *check, const GByteArray *stream, gboolean *whole,
                         GError **error);

/* Checks the host of every HTTP/1 request on a connection. */
typedef struct HttpCheck HttpCheck;

/* With @proxy_headers, requests are rewritten for a proxy, unless the first asks for an upgrade. */
HttpCheck *http_check_new (const char *host, const char *proxy_headers);
void http_check_free (HttpCheck *check);
/* Takes bytes from the start of @in, and appends to @out what has passed. Stops, and sets
 * *@upgraded, where what follows may be another protocol. */
gboolean http_check_feed (HttpCheck *check, GByteArray *in, GByteArray *out, gboolean *upgraded,
                          GError **error);
gboolean http_check_rewrites (const HttpCheck *check);
