/* vmctl-keeper: stands between the guest and the kept files, in a jail that holds only those. */
#include "base/fd.h"
#include "ipc/message.h"
#include "keep/kept.h"
#include "keep/shelf.h"

#define CONTROL VMCTL_JAIL_FIRST_FD
#define GUEST (VMCTL_JAIL_FIRST_FD + 1)

int
main (void)
{
  g_autoptr (VmctlKeptRules) rules =
      vmctl_receive_value (CONTROL, &vmctl_kept_rules_type, VMCTL_NO_DEADLINE, NULL, NULL);
  g_autoptr (Shelf) shelf =
      rules != NULL ? shelf_new (VMCTL_KEPT_IN_JAIL, rules, vmctl_report_event) : NULL;
  vmctl_autobuffer VmctlBuffer buffer = { 0 };
  VmctlFrame frame;

  if (shelf == NULL || !shelf_hand_out (shelf, GUEST)
      || !vmctl_kept_receive (GUEST, &buffer, &frame))
    return 1;
  vmctl_report_send (&(VmctlJailReport){ NULL });
  while (vmctl_kept_receive (GUEST, &buffer, &frame))
    shelf_take (shelf, &frame);
  return 0;
}
