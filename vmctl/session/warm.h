/* Warm VMs: prepared, paused supervisors that no session has used. For each agent that has some, a
 * vmctl-pool holds their sockets, and hands one to each start that asks.
 *
 * What the user asked for is stored, and outlives the pool: when that has expired, or its snapshot
 * was replaced, the next start brings it back.
 *
 * A new pool is sent its orders. After that each connection makes one request: "take", which gets
 * the socket and a pidfd; "status"; "fill", which gets the status once all are ready; or "stop". */
#pragma once

#include "agent/agent.h"
#include "session/link.h"

#define VMCTL_POOL_SOCKET "control"
#define VMCTL_WARM_IDLE_SECONDS 3600

/* The "prepare" message for a VM with the sizes in @settings. */
JsonObject *vmctl_warm_describe_vm (VmctlStore *store, const VmctlImage *image,
                                    VmctlSettings *settings);

/* Keeps @count VMs ready for starts like @request, until none has been taken for @idle_seconds.
 * Builds the agent if need be, and returns once they are. */
gboolean vmctl_warm_keep (VmctlStore *store, const VmctlRequest *request, guint count,
                          gint64 idle_seconds, GCancellable *cancellable, GError **error);

/* Returns once they are gone. They don't come back. */
gboolean vmctl_warm_turn_off (VmctlStore *store, const char *agent, GCancellable *cancellable,
                              GError **error);

/* A running VM as @prepare describes it, which waits to be bound; or NULL. */
VmctlLink *vmctl_warm_take (VmctlStore *store, const char *agent, JsonObject *prepare,
                            GCancellable *cancellable);

/* Starts the pool again if it is wanted and gone, and doesn't wait for it. */
void vmctl_warm_revive (VmctlStore *store, const char *agent, const VmctlImage *image);

/* Sets "warm", how many are ready, and "warm_count", how many are wanted. */
void vmctl_warm_describe (VmctlStore *store, const char *agent, JsonObject *object);
