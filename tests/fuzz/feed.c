/* The guest's feed of programs. */
#include "fuzz.h"

#include "evidence/feed.h"

int
LLVMFuzzerTestOneInput (const uint8_t *data, size_t size)
{
  VmctlLog *log = vmctl_log_new ("/dev/null", NULL);
  g_autoptr (VmctlFeed) feed = vmctl_feed_new (log, 1000);
  vmctl_autobuffer VmctlBuffer frame = { 0 };

  /* Once as a frame's fields, and once as it is. */
  vmctl_frame_append (&frame, &(VmctlFrame){ VMCTL_FRAME_DATA, 0, { (const char *) data, size } });
  vmctl_feed_take (feed, vmctl_buffer_bytes (&frame));
  vmctl_feed_take (feed, (VmctlBytes){ (const char *) data, size });
  vmctl_log_free (log);
  return 0;
}
