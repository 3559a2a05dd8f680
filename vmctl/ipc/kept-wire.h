/* How kept files travel between the host and the guest: as frames of the wire format, on a stream
 * of their own. Shared with vmctl-guest, so it uses libc alone.
 *
 * The host sends its files, and then a CALL whose fields say what to watch: "urgent" with a file's
 * path, or "root" with a path and then "name" with a pattern for the files below it. The guest
 * sends a REPLY once it watches, and then each file that changes. A file is a DATA frame whose id
 * is its time, and whose payload is its path, a zero and its content; with the path alone, END is a
 * file that is gone and CLOSE one that is too large. Paths start at the user's home. */
#pragma once

#include "ipc/wire.h"

#include <stdbool.h>

#define VMCTL_KEPT_MAX_LOGIN (1u << 20)
#define VMCTL_KEPT_MAX_FILE (64u << 20)
#define VMCTL_KEPT_MAX_PATH 1024

/* With a NULL @path, the payload is @content alone. Waits until all of it is written. */
bool vmctl_kept_send (int fd, VmctlFrameType type, uint32_t id, const char *path,
                      VmctlBytes content);

/* Waits for the next frame, which lasts until the next call. False at the stream's end, and for a
 * malformed frame. */
bool vmctl_kept_receive (int fd, VmctlBuffer *buffer, VmctlFrame *frame);

/* The path in a file's @frame, or NULL. */
const char *vmctl_kept_split (const VmctlFrame *frame, VmctlBytes *content);
