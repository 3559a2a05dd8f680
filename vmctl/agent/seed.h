/* The seed: a small read-only disk that brings vmctl-guest into a VM and, on the first boot, is
 * cloud-init's NoCloud source. */
#pragma once

#include <gio/gio.h>

/* Where the guest copies the seed's programs to. */
#define VMCTL_SEED_IN_GUEST "/run/vmctl"

/* With NULL @user_data it has nothing for cloud-init. */
gboolean vmctl_seed_write (const char *path, const char *instance_id, const char *user_data,
                           GError **error);

/* A digest of the programs that the seed brings into a snapshot. */
char *vmctl_seed_digest (GError **error);
