/* The guest's only neighbour on its segment. */
#include "net/gateway.h"

#include "base/program.h"

gboolean
vmctl_gateway_start (int card, GPtrArray *jails, GError **error)
{
  VmctlJail *jail = vmctl_jail_new ("the gateway");

  g_ptr_array_add (jails, jail);
  vmctl_jail_pass_fd (jail, card);
  return vmctl_jail_start (jail, VMCTL_ARGV ("vmctl-segment"), error);
}
