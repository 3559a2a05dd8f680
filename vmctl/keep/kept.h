/* The files that outlive an agent's sessions: its logins, and its conversations in each project. */
#pragma once

#include "base/jail.h"
#include "base/settings.h"
#include "base/store.h"

#define VMCTL_KEPT_IN_JAIL "/kept"

/* What a session with @settings keeps, to send to the keeper. */
JsonObject *vmctl_kept_rules (VmctlSettings *settings, GError **error);

gboolean vmctl_kept_exists (VmctlStore *store, const char *agent);

/* Whether the first file under `keep` is there. */
gboolean vmctl_kept_has_login (VmctlStore *store, const char *agent, VmctlSettings *settings);

/* Starts the keeper, which serves the stream @guest, and expects the rules on @control. There it
 * then sends log entries, and "ready" once the guest has its files. @project may be NULL. */
VmctlJail *vmctl_kept_start (VmctlStore *store, const char *agent, const char *project, int control,
                             int guest, GError **error);

/* Says in "logins" and "conversations" whether there were any. */
JsonObject *vmctl_kept_forget (VmctlStore *store, const char *agent, gboolean conversations,
                               GError **error);
