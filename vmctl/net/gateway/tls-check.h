/* Checks the server name in a TLS client's greeting. GnuTLS does the reading. */
#pragma once

#include <gio/gio.h>

typedef struct TlsCheck TlsCheck;

TlsCheck *tls_check_new (const char *host);
void tls_check_free (TlsCheck *check);

/* @stream is all that the client has sent so far. Sets *@whole once the greeting has passed. A
 * greeting with no name passes. */
gboolean tls_check_feed (TlsCheck *check, const GByteArray *stream, gboolean *whole,
                         GError **error);
