/* The block of ~/.ssh/config that makes `ssh SESSION.vmctl` work. */
#pragma once

#include "store/store.h"

#define VMCTL_SSH_SUFFIX ".vmctl"

/* The block has ssh run `@program ssh-proxy HOST` on @store, whatever ssh's own variables are. */
char *vmctl_ssh_config_make (VmctlStore *store, const char *program, GError **error);
