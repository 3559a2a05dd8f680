/* The control channel's wire format. Shared with vmctl-guest, so it uses libc alone.
 *
 * A frame is three little-endian 32-bit numbers (type, id, payload size), then the payload. The
 * host makes calls and the guest replies; the payload of both is a run of "KEY=VALUE\0" fields. A
 * call with id N may use the streams N to N+3. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define VMCTL_WIRE_PORT_NAME "vmctl"
#define VMCTL_WIRE_SHARE_TAG "project"
#define VMCTL_GUEST_HOME "/home/agent"
#define VMCTL_WIRE_HEADER_SIZE 12
#define VMCTL_WIRE_MAX_DATA (64u << 10) /* The most that a guest may send in any frame. */

#define VMCTL_WIRE_MAX_CALL (4u << 20)
#define VMCTL_WIRE_WINDOW (256u << 10) /* What a stream may have unacknowledged. */
#define VMCTL_WIRE_IDS_PER_CALL 4

/* The host passes these variables on, and the guest makes their locales exist. */
#define VMCTL_LOCALE_CATEGORIES                                                                    \
  "LC_ALL", "LC_ADDRESS", "LC_COLLATE", "LC_CTYPE", "LC_IDENTIFICATION", "LC_MEASUREMENT",         \
      "LC_MESSAGES", "LC_MONETARY", "LC_NAME", "LC_NUMERIC", "LC_PAPER", "LC_TELEPHONE", "LC_TIME"

typedef enum
{
  VMCTL_FRAME_CALL = 1, /* With id 0, it gets no reply. */
  VMCTL_FRAME_REPLY,    /* With an "error" field, the call failed. */
  VMCTL_FRAME_DATA,
  VMCTL_FRAME_END,    /* From a stream's sender: no more data. */
  VMCTL_FRAME_CREDIT, /* From its receiver: this many more bytes may come. */
  VMCTL_FRAME_CLOSE,  /* From its receiver: nobody reads any more. */
} VmctlFrameType;

typedef struct
{
  const char *data;
  size_t size;
} VmctlBytes;

typedef struct
{
  VmctlFrameType type;
  uint32_t id;
  VmctlBytes payload;
} VmctlFrame;

/* A queue of bytes. All zeroes is an empty one. */
typedef struct
{
  char *memory;
  size_t start;
  size_t end;
  size_t capacity;
} VmctlBuffer;

VmctlBytes vmctl_buffer_bytes (const VmctlBuffer *buffer);
void vmctl_buffer_append (VmctlBuffer *buffer, const void *data, size_t size);
void vmctl_buffer_consume (VmctlBuffer *buffer, size_t size);
void vmctl_buffer_clear (VmctlBuffer *buffer);

#define vmctl_autobuffer __attribute__ ((cleanup (vmctl_buffer_clear)))

void vmctl_frame_append (VmctlBuffer *buffer, const VmctlFrame *frame);
/* The length of the first frame in @bytes; 0 if it is not whole yet, -1 if it is malformed or its
 * payload is over @limit. */
long vmctl_frame_parse (VmctlBytes bytes, size_t limit, VmctlFrame *frame);
/* The amount in a CREDIT frame. */
uint32_t vmctl_frame_credit (const VmctlFrame *frame);

void vmctl_fields_add (VmctlBuffer *fields, const char *key, const char *value);
void vmctl_fields_add_number (VmctlBuffer *fields, const char *key, int64_t value);
/* The next value of @key, or NULL. Moves *@fields past it. */
const char *vmctl_fields_next (VmctlBytes *fields, const char *key);
/* The first value of @key, or NULL or 0. */
const char *vmctl_fields_get (VmctlBytes fields, const char *key);
int64_t vmctl_fields_number (VmctlBytes fields, const char *key);
