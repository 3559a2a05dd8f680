/* How kept files travel between the host and the guest. */
#include "ipc/kept-wire.h"

#include <endian.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>

#define MAX_PAYLOAD (VMCTL_KEPT_MAX_FILE + VMCTL_KEPT_MAX_PATH)

static bool
send_bytes (int fd, const void *data, size_t size)
{
  for (const char *next = data; size > 0;)
    {
      ssize_t count = TEMP_FAILURE_RETRY (write (fd, next, size));
      if (count < 0)
        return false;
      next += count;
      size -= (size_t) count;
    }
  return true;
}

bool
vmctl_kept_send (int fd, VmctlFrameType type, uint32_t id, const char *path, VmctlBytes content)
{
  size_t path_size = path != NULL ? strlen (path) + 1 : 0;
  uint32_t header[] = { htole32 (type), htole32 (id),
                        htole32 ((uint32_t) (path_size + content.size)) };

  return send_bytes (fd, header, sizeof header) && send_bytes (fd, path, path_size)
         && send_bytes (fd, content.data, content.size);
}

bool
vmctl_kept_receive (int fd, VmctlBuffer *buffer, VmctlFrame *frame)
{
  char block[65536];
  long length = vmctl_frame_parse (vmctl_buffer_bytes (buffer), MAX_PAYLOAD, frame);

  /* The last call left its frame at the front. */
  vmctl_buffer_consume (buffer, length > 0 ? (size_t) length : 0);
  while ((length = vmctl_frame_parse (vmctl_buffer_bytes (buffer), MAX_PAYLOAD, frame)) == 0)
    {
      ssize_t count = TEMP_FAILURE_RETRY (read (fd, block, sizeof block));
      if (count <= 0)
        return false;
      vmctl_buffer_append (buffer, block, (size_t) count);
    }
  return length > 0;
}

const char *
vmctl_kept_split (const VmctlFrame *frame, VmctlBytes *content)
{
  size_t length = strnlen (frame->payload.data, frame->payload.size);

  if (length == frame->payload.size || length >= VMCTL_KEPT_MAX_PATH)
    return NULL;
  *content = (VmctlBytes){ frame->payload.data + length + 1, frame->payload.size - length - 1 };
  return frame->payload.data;
}
