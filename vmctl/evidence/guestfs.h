/* libguestfs, for a helper in a jail that vmctl_appliance_furnish() has prepared. */
#pragma once

#include <guestfs.h>

/* The handle prints no errors, so ask guestfs_last_error(). */
guestfs_h *vmctl_guestfs_new (void);
/* Ends the program, with the reason on standard error, if the appliance doesn't start. */
void vmctl_guestfs_launch (guestfs_h *appliance);
