/* The certificate authority that a guest trusts for the hosts that are inspected. It is made for
 * one session, and its key is never stored. All texts are PEM. */
#pragma once

#include <gio/gio.h>

/* Gives the certificate of a new CA, and sets *@authority to that with its key. */
char *vmctl_authority_make (char **authority, GError **error);
/* A server's certificate for @host, with its key. NULL if GnuTLS can't make one. */
char *vmctl_authority_issue (const char *authority, const char *host);
