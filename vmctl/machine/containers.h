/* A machine whose layer holds containers. They are started before its snapshot is saved, so that a
 * session only has to put its folders into them. */
#pragma once

#include "machine/machine.h"

/* Those of @layer or of a layer below it, or NULL. */
const VmctlContainers *vmctl_containers_find (const VmctlLayer *layer);

/* The memory that a snapshot with @containers is first tried with. */
gint64 vmctl_containers_guess_memory (const VmctlContainers *containers, gint64 without);

/* Starts the containers, and readies the first for commands. Sets *@needs_memory if it fails for
 * want of that. */
gboolean vmctl_containers_start (const VmctlContainers *containers, VmctlMachine *machine,
                                 gboolean *needs_memory, GCancellable *cancellable, GError **error);

/* Runs a first command, so that the snapshot holds in memory what every start needs. */
gboolean vmctl_containers_rehearse (VmctlMachine *machine, GCancellable *cancellable,
                                    GError **error);

/* Settles whom commands run as, before anything is written to that user's home. Queued. */
void vmctl_containers_choose_user (VmctlMachine *machine, gboolean sudo);
