/* Flags what a session did, as against what it changed, by the rules of share/risks/behaviour.yaml.
 */
#pragma once

#include "model/activity.h"
#include "store/store.h"

typedef struct VmctlBehaviour VmctlBehaviour;

VmctlBehaviour *vmctl_behaviour_new (VmctlStore *store);
void vmctl_behaviour_free (VmctlBehaviour *self);

/* Takes each entry of the log, in order. */
void vmctl_behaviour_note (VmctlBehaviour *self, const VmctlEvent *event);

/* Adds one flag for each rule that applies to @activity, whose hosts must be complete. Fails if the
 * rules could not be read. */
gboolean vmctl_behaviour_finish (VmctlBehaviour *self, VmctlActivity *activity, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (VmctlBehaviour, vmctl_behaviour_free)
