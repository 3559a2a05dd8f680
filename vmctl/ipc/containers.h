/* What the host, vmctl-guest and the scripts in cloud-init/ agree on about the container that
 * commands run in. Shared with vmctl-guest, so it uses libc alone. */
#pragma once

/* Files that hold the id of a container's first process. Each container has one under its Docker
 * id, and one named "port-N" for each of its ports that is published. */
#define VMCTL_CONTAINERS "/run/vmctl/containers"
/* The further name of the container that commands run in. */
#define VMCTL_CONTAINER_MAIN "main"

/* The build's copy of the project, which the share then covers at its usual path. */
#define VMCTL_BUILT_PROJECT "/run/vmctl-built"
