/* Has a guest trust the session's CA and the company's. */
#include "net/compose.h"

#define GUEST_EXTRA_CAS "/usr/local/share/ca-certificates/vmctl-extra.crt"

/* @pem is appended to the guest's bundle, since a rebuild of that would take seconds. */
void
vmctl_network_trust (VmctlNetwork *network, const char *pem)
{
  vmctl_network_add_file (network, GUEST_EXTRA_CAS, pem,
                          *network->env != NULL || network->gateway.amend);
  vmctl_network_add_file (network, VMCTL_CA_BUNDLE, pem, TRUE);
  /* For the tools that bring their own bundle. */
  network->env = g_environ_setenv (network->env, "NODE_EXTRA_CA_CERTS", GUEST_EXTRA_CAS, TRUE);
  network->env = g_environ_setenv (network->env, "SSL_CERT_FILE", VMCTL_CA_BUNDLE, TRUE);
  network->env = g_environ_setenv (network->env, "REQUESTS_CA_BUNDLE", VMCTL_CA_BUNDLE, TRUE);
}
