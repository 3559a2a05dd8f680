/* Carries many one-way streams over one connection, each between two descriptors and each with its
 * own flow control, so that a stalled reader holds up nobody else. Used at both ends of the control
 * channel, so it uses libc alone, and trusts nothing that the peer sends. */
#pragma once

#include "ipc/wire.h"

typedef struct VmctlMux VmctlMux;

typedef struct
{
  void (*message) (const VmctlFrame *frame, void *data); /* A call or a reply has come. */
  void (*stream_done) (uint32_t id, void *data);
  void *data;
  void (*received) (uint32_t id, VmctlBytes bytes, void *data); /* Optional: sees what sinks get. */
} VmctlMuxHandlers;

/* Takes @link. The peer's frames may hold up to @limit bytes. NULL on failure. */
VmctlMux *vmctl_mux_new (int link, size_t limit, VmctlMuxHandlers handlers);
void vmctl_mux_free (VmctlMux *mux);

/* Readable when vmctl_mux_dispatch() has work. */
int vmctl_mux_get_fd (VmctlMux *mux);
/* Does the pending work without blocking; only this function calls the handlers. False once the
 * peer has gone or has broken the protocol. */
bool vmctl_mux_dispatch (VmctlMux *mux);

void vmctl_mux_send (VmctlMux *mux, VmctlFrameType type, uint32_t id, VmctlBytes payload);

/* Both take @fd and make it non-blocking. It must be a pipe, a socket or a terminal. */
void vmctl_mux_add_source (VmctlMux *mux, uint32_t id, int fd);
void vmctl_mux_add_sink (VmctlMux *mux, uint32_t id, int fd);

size_t vmctl_mux_count_streams (VmctlMux *mux);
bool vmctl_mux_has_stream (VmctlMux *mux, uint32_t id);
/* Ends a stream once what is waiting at this end has been passed on. */
void vmctl_mux_drain (VmctlMux *mux, uint32_t id);
/* Ends a stream, and drops what is waiting. */
void vmctl_mux_abort (VmctlMux *mux, uint32_t id);
