/* vmctl-segment: the far end of the guest's network cable, in a jail with no network. It takes
 * every frame, and passes none on. */
#include "base/jail.h"
#include "net/segment.h"

int
main (void)
{
  char frames[VMCTL_SEGMENT_MTU];

  while (read (VMCTL_JAIL_FIRST_FD, frames, sizeof frames) > 0)
    ;
  return 0;
}
