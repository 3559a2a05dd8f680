/* Agents by name: built on first use, and brought up to date when anything they rest on changes. */
#pragma once

#include "agent/definition.h"
#include "vm/accelerator.h"

/* What a session starts from. */
typedef struct
{
  VmctlLayer *snapshot;
  VmctlAccelerator *accelerator;
} VmctlImage;

/* With @refresh, provisions a new generation in any case. The snapshot with the id @broken, if not
 * NULL, is taken for out of date. */
VmctlImage *vmctl_agent_ensure (VmctlStore *store, const VmctlDefinition *agent, gboolean refresh,
                                const char *broken, GCancellable *cancellable, GError **error);
void vmctl_image_free (VmctlImage *image);

VmctlImageState vmctl_agent_state (VmctlStore *store, const VmctlDefinition *definition);
/* Whether a start of agent @name on that accelerator would use the snapshot @id. */
gboolean vmctl_agent_has_snapshot (VmctlStore *store, const char *name, gboolean kvm,
                                   const char *id);

/* Leaves the counts of warm VMs 0. */
VmctlAgentInfo *vmctl_agent_describe (VmctlStore *store, const char *name, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (VmctlImage, vmctl_image_free)
