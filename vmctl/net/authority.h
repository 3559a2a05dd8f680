/* The certificate authority that a guest trusts for its hosts with secrets. */
#pragma once

#include <gio/gio.h>

/* Makes a CA, has it sign one certificate for @hosts, and forgets its key, so that it can never
 * vouch for another host. Gives the CA's certificate, and in *@identity the hosts' certificate
 * with its key, all in PEM. */
char *vmctl_authority_issue (const char *const *hosts, char **identity, GError **error);
