/* The cable to QEMU, on which each frame follows its length, and the capture of what passes. */
#include "base/fd.h"
#include "base/units.h"
#include "net/segment/filter.h"

#include <errno.h>
#include <sys/uio.h>

#define MAX_FRAME 69632u
#define READ_SIZE (256u << 10)
#define MAX_CAPTURE VMCTL_GIB

static void
capture (Segment *segment, const guint8 *frame, gsize size)
{
  if (segment->capture < 0)
    return;

  gint64 now = g_get_real_time ();
  guint32 header[] = { (guint32) (now / G_USEC_PER_SEC), (guint32) (now % G_USEC_PER_SEC),
                       (guint32) size, (guint32) size };
  struct iovec parts[] = { { header, sizeof header }, { (void *) frame, size } };

  segment->captured += (gint64) (sizeof header + size);
  if (writev (segment->capture, parts, 2) < 0 || segment->captured > MAX_CAPTURE)
    vmctl_close (&segment->capture);
}

void
link_start_capture (Segment *segment, int fd)
{
  /* pcap's magic number, version 2.4, two unused fields, the largest frame, and "Ethernet". */
  static const guint32 header[] = { 0xa1b2c3d4, 2 | 4 << 16, 0, 0, MAX_FRAME, 1 };

  segment->capture = fd;
  if (!vmctl_write_all (fd, header, sizeof header))
    vmctl_close (&segment->capture);
}

void
link_send (Segment *segment, const guint8 *frame, gsize size)
{
  guint32 length = GUINT32_TO_BE ((guint32) size);
  struct iovec parts[] = { { &length, sizeof length }, { (void *) frame, size } };

  capture (segment, frame, size);
  /* The write blocks while the guest takes no frames, which holds up only the guest. */
  if (writev (segment->card, parts, 2) != (ssize_t) (sizeof length + size))
    exit (0);
}

void
link_reply (Segment *segment, GByteArray *frame)
{
  link_send (segment, frame->data, frame->len);
  g_byte_array_unref (frame);
}

gboolean
link_receive (Segment *segment, GByteArray *buffer)
{
  guint held = buffer->len;
  guint at = 0;
  guint32 size = 0;

  g_byte_array_set_size (buffer, held + READ_SIZE);

  ssize_t count = TEMP_FAILURE_RETRY (read (segment->card, buffer->data + held, READ_SIZE));

  if (count <= 0)
    return FALSE;
  g_byte_array_set_size (buffer, held + (guint) count);
  for (; buffer->len - at >= sizeof size; at += (guint) sizeof size + size)
    {
      memcpy (&size, buffer->data + at, sizeof size);
      size = GUINT32_FROM_BE (size);
      if (size > MAX_FRAME)
        return FALSE;
      if (buffer->len - at - sizeof size < size)
        break;
      capture (segment, buffer->data + at + sizeof size, size);
      filter_frame (segment, buffer->data + at + sizeof size, size);
    }
  g_byte_array_remove_range (buffer, 0, at);
  return TRUE;
}
