/* Turns a definition's cloud-config into the user-data that cloud-init gets. */
#pragma once

#include "base/progress.h"

/* cloud-init silently skips a text without its header line, and goes on after a failing step of
 * bootcmd or runcmd. The result has the header, and stops at such a step, leaving its name for
 * cloud-init/await-provisioning. Its default user is "agent". A script that begins with "#!" is
 * passed as it is. */
char *vmctl_cloud_config_prepare (const char *text, const char *origin, GError **error);

/* Tells the user of each key of such @user_data whose setting vmctl makes anew in each session. */
void vmctl_cloud_config_name_overruled (const char *user_data, const VmctlProgress *progress);

/* The name that such @user_data gives @key, as for "timezone"; NULL for none, or for a boolean. */
char *vmctl_cloud_config_get_name (const char *user_data, const char *key);
