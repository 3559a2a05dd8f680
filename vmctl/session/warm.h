/* Warm VMs: prepared, paused supervisors that no session has used. For each agent that has some, a
 * vmctl-pool holds their sockets, and hands one to each start that asks.
 *
 * The user's wish is stored, and outlives the pool. When the pool has expired, or its snapshot was
 * replaced, the next start brings the pool back. model/control.h has the messages. */
#pragma once

#include "agent/agent.h"
#include "model/image.h"
#include "session/link.h"

#define VMCTL_POOL_SOCKET "control"
#define VMCTL_WARM_IDLE_SECONDS 3600

/* Describes a VM of @image. The result borrows from @store and @image. */
VmctlPrepare vmctl_warm_describe_vm (VmctlStore *store, const VmctlImage *image, gint64 memory,
                                     gint64 cpus);

/* Keeps @count VMs ready for starts like @request, until none has been taken for @idle_seconds.
 * Builds the agent if need be, and returns once the VMs are ready. */
gboolean vmctl_warm_keep (VmctlStore *store, const VmctlRequest *request, guint count,
                          gint64 idle_seconds, GCancellable *cancellable, GError **error);

/* Ends the agent's warm VMs for good, and returns once they are gone. */
gboolean vmctl_warm_turn_off (VmctlStore *store, const char *agent, GCancellable *cancellable,
                              GError **error);

/* A running VM as @prepare describes it, which waits to be bound; or NULL. */
VmctlLink *vmctl_warm_take (VmctlStore *store, const char *agent, const VmctlPrepare *prepare,
                            GCancellable *cancellable);

/* Starts the pool again if it is wanted and gone, and doesn't wait for it. */
void vmctl_warm_revive (VmctlStore *store, const char *agent, const VmctlImage *image);

/* Sets the "warm" and the "warm_count" of @agent. */
void vmctl_warm_describe (VmctlStore *store, VmctlAgentInfo *agent);
