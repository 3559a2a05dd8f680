/* Says where on the VM's disk the files of a session's containers are. */
#pragma once

#include "model/container.h"
#include "model/reply.h"

/* Adds the parts to @setup. @containers may be NULL.
 * With @only, there are parts only for the container that has this prefix. */
void vmctl_containers_locate (const VmctlContainers *containers, const char *only,
                              VmctlReaderSetup *setup);
/* Sets its user, and the home if a variable gives that. Without @sudo, commands don't run as root.
 */
void vmctl_containers_name_user (const VmctlContainers *containers, gboolean sudo,
                                 VmctlReaderSetup *setup);
