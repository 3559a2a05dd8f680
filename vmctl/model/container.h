/* The containers that a project's layer holds. All paths are the guest's. */
#pragma once
/* clang-format off */

#include "model/type.h"

VMCTL_STRUCT (VmctlContainerMount, vmctl_container_mount,
  (const char *, source, BYTES, REQUIRED) /* In the VM: a volume's folder, or a part of the project. */
  (const char *, target, BYTES, REQUIRED) /* In the container. */
  (gboolean, read_only, BOOL, OPTIONAL))

VMCTL_STRUCT (VmctlContainer, vmctl_container,
  (const char *, id, TEXT, REQUIRED) /* Docker's. */
  (const char *, service, TEXT, OPTIONAL) /* Its name in a Compose file. */
  (const char *, image, TEXT, REQUIRED)
  (const char *, root_setting, BYTES, OPTIONAL) /* One that gives it root's rights in the VM. */
  /* The folders that overlayfs lays over each other to make its root. The written one is first. */
  (GStrv, layers, STRV, REQUIRED)
  (GPtrArray *, mounts, LIST (vmctl_container_mount), REQUIRED))

/* What a build has made of a dev container or an image. */
VMCTL_STRUCT (VmctlContainers, vmctl_containers,
  (GPtrArray *, all, LIST (vmctl_container), REQUIRED) /* Commands run in the first. */
  (const char *, user, BYTES, REQUIRED) /* Whom they run as: NAME or UID, perhaps with :GROUP. */
  /* Where the build's copy of the project is, and so where the mounts' sources name it. */
  (const char *, project, BYTES, OPTIONAL)
  (const char *, workspace, BYTES, OPTIONAL) /* The folder that they start in. */
  (GStrv, env, STRV, REQUIRED) /* The image's variables, and then the dev container's. */
  (GStrv, at_start, STRV, REQUIRED) /* Shell scripts to run there at each start, in order. */
  /* Folders that the build made in its copy of the project, such as node_modules, from the project's
   * top. They stay on the guest's disk, as private folders do. */
  (GStrv, built_folders, STRV, REQUIRED)
  (GStrv, ports, STRV, REQUIRED) /* To publish: PORT, or SERVICE:PORT. */
  (GStrv, not_honoured, STRV, REQUIRED)) /* A sentence for each setting that has no effect. */
