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

/* "ready" if a start would build nothing, else "stale" or "unbuilt". */
const char *vmctl_agent_state (VmctlStore *store, const VmctlDefinition *definition);
/* Whether a start of agent @name on that accelerator would use the snapshot @id. */
gboolean vmctl_agent_has_snapshot (VmctlStore *store, const char *name, gboolean kvm,
                                   const char *id);

JsonObject *vmctl_agent_describe (VmctlStore *store, const char *name, GError **error);

/* Adds the ids of the layers in the @record of an agent, a template or a session. */
void vmctl_agent_list_layers (JsonObject *record, GPtrArray *ids);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (VmctlImage, vmctl_image_free)
