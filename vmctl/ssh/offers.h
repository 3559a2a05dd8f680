/* Decides whether an ssh, as it is configured, would give a hostile server anything of the user's.
 * The guest's sshd can't be trusted to decline, and the user's own settings may beat vmctl's. */
#pragma once

#include <gio/gio.h>

/* Without xauth, ssh gives up on X11 forwarding, unless that is the trusted kind. */
#define VMCTL_SSH_NO_XAUTH "/nonexistent"
/* ssh obeys only its first SetEnv, so the block has one that says nothing. */
#define VMCTL_SSH_PLACEHOLDER "VMCTL_SSH"

/* @settings is what `ssh -G` prints, and @environment is that ssh's. @is_last says that the host is
 * `last`, and so means another session from time to time. */
gboolean vmctl_ssh_check_offers (const char *settings, char **environment, gboolean is_last,
                                 GError **error);
