/* The files that outlive an agent's sessions: its logins, and its conversations in each project. */
#pragma once

#include "sandbox/jail.h"
#include "settings/settings.h"
#include "store/store.h"

#define VMCTL_KEPT_IN_JAIL "/kept"

/* The parts of an agent's folder. */
#define VMCTL_KEPT_FILES "login" /* Those under `keep`, laid out as the guest's home. */
#define VMCTL_KEPT_PROJECTS "projects"
#define VMCTL_KEPT_TOKENS "tokens"     /* The login that stays on the host. */
#define VMCTL_KEPT_CEDED "guest-login" /* Is there once a session has had `login: guest`. */
#define VMCTL_KEPT_SIGN_IN "sign-in"   /* Holds the next two, while one is under way. */
#define VMCTL_KEPT_NEW_FILES VMCTL_KEPT_SIGN_IN "/files"
#define VMCTL_KEPT_NEW_TOKENS VMCTL_KEPT_SIGN_IN "/tokens"

char *vmctl_kept_path (VmctlStore *store, const char *agent, const char *part);
/* Where that part has the file of an @entry like "~/.a/b". */
char *vmctl_kept_file_path (VmctlStore *store, const char *agent, const char *part,
                            const char *entry);

/* What a session with @settings keeps, to send to the keeper. */
JsonObject *vmctl_kept_rules (VmctlSettings *settings, GError **error);

gboolean vmctl_kept_exists (VmctlStore *store, const char *agent);

/* Whether an @entry under `keep` is there. */
gboolean vmctl_kept_has_file (VmctlStore *store, const char *agent, const char *entry);

/* Starts the keeper, which serves the stream @guest, and expects the rules on @control. There it
 * then sends log entries, and "ready" once the guest has its files. @project may be NULL. The
 * files of a session that @signs_in are kept apart. */
VmctlJail *vmctl_kept_start (VmctlStore *store, const char *agent, const char *project,
                             gboolean signs_in, int control, int guest, GError **error);

/* Says in "logins" and "conversations" whether there were any. */
JsonObject *vmctl_kept_forget (VmctlStore *store, const char *agent, gboolean conversations,
                               GError **error);
