/* virtiofsd takes on the ids of each caller in the guest, and gives files to others on request.
 * Only one user exists in its jail. */
#pragma once

#include <glib.h>

/* Makes those calls succeed and do nothing, in this process and what it runs. A child tells the
 * view when a call is for a user other than the guest's own or root. */
gboolean vmctl_ignore_other_users (GError **error);
