/* Where a session's shared folders go in its containers. Docker mounted the build's copy of the
 * project there, and a graft covers each such place with the share. */
#pragma once

#include "machine/channel.h"
#include "model/container.h"
#include "model/share.h"

/* The project's folders that the containers keep on the guest's disk, from the project's top. */
GPtrArray *vmctl_grafts_list_own_folders (const VmctlContainers *containers);

/* Has the guest make the grafts, once it has mounted @share for itself. Queued. */
void vmctl_grafts_queue (const VmctlContainers *containers, const VmctlShare *share,
                         VmctlChannel *channel);

/* The folder that commands start in, for a user who is in @workdir of @project, or at its top with
 * NULL. @containers may be NULL. */
char *vmctl_grafts_find_folder (const VmctlContainers *containers, const char *project,
                                const char *workdir);
