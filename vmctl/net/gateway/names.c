/* Gives each allowed name a made-up address, by which a connection later tells its name. A name is
 * really resolved only when the guest connects, so no query of the guest's ever leaves the host. */
#include "net/gateway/outside.h"
#include "net/segment.h"

static VmctlAddress
address_for (Outside *outside, const char *name)
{
  guint place = GPOINTER_TO_UINT (g_hash_table_lookup (outside->name_places, name));

  /* When the pool is used up, the oldest address goes to the new name. */
  if (place == 0)
    {
      place = outside->names_given++ % VMCTL_NAME_POOL_SIZE + 1;
      if (outside->names[place - 1] != NULL)
        g_hash_table_remove (outside->name_places, outside->names[place - 1]);
      outside->names[place - 1] = g_strdup (name);
      g_hash_table_insert (outside->name_places, outside->names[place - 1],
                           GUINT_TO_POINTER (place));
    }

  guint32 number = GUINT32_TO_BE (VMCTL_NAME_POOL_START + place - 1);

  return vmctl_address_from_bytes ((const guint8 *) &number, sizeof number);
}

void
names_look_up (Outside *outside, const VmctlUplinkRecord *request)
{
  g_autofree char *name =
      g_hostname_is_ip_address (request->name) ? NULL : vmctl_host_normalize (request->name);
  VmctlVerdict verdict =
      name != NULL ? vmctl_policy_decide_lookup (outside->policy, name) : (VmctlVerdict){ 0 };
  VmctlAddress address = verdict.allowed ? address_for (outside, name) : (VmctlAddress){ 0 };
  gboolean can_be_allowed =
      name != NULL && verdict.rule == NULL && !g_str_has_suffix (name, ".arpa");
  const char *fix = g_strcmp0 (name, VMCTL_HOST_LOOPBACK) == 0 ? VMCTL_HOST_LOOPBACK ":PORT" : name;

  vmctl_tally_add (outside->tally,
                   &(VmctlEvent){ VMCTL_EVENT_DNS, .host = name != NULL ? name : request->name,
                                  .verdict = verdict.allowed ? VMCTL_ALLOW : VMCTL_DENY,
                                  .rule = verdict.rule, .fix = can_be_allowed ? fix : NULL,
                                  .count = 1 });
  outside_answer (outside, request->id, verdict.allowed, &address);
}

char *
names_host_at (Outside *outside, const VmctlAddress *address)
{
  guint32 number = 0;

  memcpy (&number, address->bytes + 12, sizeof number);

  guint32 index = GUINT32_FROM_BE (number) - VMCTL_NAME_POOL_START;

  return vmctl_address_is_ipv4 (address) && index < VMCTL_NAME_POOL_SIZE
                 && outside->names[index] != NULL
             ? g_strdup (outside->names[index])
             : vmctl_address_print (address);
}
