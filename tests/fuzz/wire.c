/* Frames from the guest on the control channel. */
#include "fuzz.h"

#include "ipc/wire.h"

#include <assert.h>
#include <string.h>

int
LLVMFuzzerTestOneInput (const uint8_t *data, size_t size)
{
  VmctlBytes bytes = { (const char *) data, size };
  VmctlFrame frame;
  long length = 0;

  while ((length = vmctl_frame_parse (bytes, VMCTL_WIRE_MAX_DATA, &frame)) > 0)
    {
      const char *value = vmctl_fields_get (frame.payload, "error");

      assert (value == NULL || strlen (value) < frame.payload.size);
      vmctl_fields_number (frame.payload, "status");
      if (frame.type == VMCTL_FRAME_CREDIT)
        vmctl_frame_credit (&frame);
      bytes = (VmctlBytes){ bytes.data + length, bytes.size - (size_t) length };
    }
  return 0;
}
