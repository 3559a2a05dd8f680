/* vmctl-keeper: stands between the guest and the kept files, in a jail that holds only those. */
#include "base/fd.h"
#include "base/json.h"
#include "ipc/message.h"
#include "keep/kept.h"
#include "keep/shelf.h"
#include "sandbox/jail.h"

#include <stdlib.h>

#define CONTROL VMCTL_JAIL_FIRST_FD
#define GUEST (VMCTL_JAIL_FIRST_FD + 1)

static void
tell (JsonObject *entry, gpointer data)
{
  if (!vmctl_message_send_patiently (CONTROL, entry))
    exit (1);
}

int
main (void)
{
  g_autoptr (VmctlMessage) rules = vmctl_message_receive (CONTROL, VMCTL_NO_DEADLINE, NULL, NULL);
  g_autoptr (Shelf) shelf =
      rules != NULL ? shelf_new (VMCTL_KEPT_IN_JAIL, rules->body, tell, NULL) : NULL;
  g_autoptr (JsonObject) ready = vmctl_json_new ("op", "ready");
  vmctl_autobuffer VmctlBuffer buffer = { 0 };
  VmctlFrame frame;

  if (shelf == NULL || !shelf_hand_out (shelf, GUEST)
      || !vmctl_kept_receive (GUEST, &buffer, &frame))
    return 1;
  tell (ready, NULL);
  while (vmctl_kept_receive (GUEST, &buffer, &frame))
    shelf_take (shelf, &frame);
  return 0;
}
