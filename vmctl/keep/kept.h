/* The files that outlive an agent's sessions: its logins, and its conversations in each project. */
#pragma once

#include "model/credential.h"
#include "sandbox/jail.h"
#include "store/store.h"

#define VMCTL_KEPT_IN_JAIL "/kept"

/* The parts of an agent's folder. */
#define VMCTL_KEPT_FILES "login" /* Those under `keep`, laid out as the guest's home. */
#define VMCTL_KEPT_PROJECTS "projects"
#define VMCTL_KEPT_TOKENS "tokens"     /* The login that stays on the host. */
#define VMCTL_KEPT_CEDED "guest-login" /* Is there once a session has had `login: guest`. */
#define VMCTL_KEPT_SIGN_IN "sign-in"   /* Holds the next two, during a sign-in. */
#define VMCTL_KEPT_NEW_FILES VMCTL_KEPT_SIGN_IN "/files"
#define VMCTL_KEPT_NEW_TOKENS VMCTL_KEPT_SIGN_IN "/tokens"

char *vmctl_kept_path (VmctlStore *store, const char *agent, const char *part);
/* Where @part has the file of an @entry like "~/.a/b". */
char *vmctl_kept_file_path (VmctlStore *store, const char *agent, const char *part,
                            const char *entry);

/* The names that are never kept, although `keep-project` may cover them. */
GStrv vmctl_kept_list_never (GError **error);

gboolean vmctl_kept_exists (VmctlStore *store, const char *agent);

/* Whether an @entry under `keep` is there. */
gboolean vmctl_kept_has_file (VmctlStore *store, const char *agent, const char *entry);

/* Starts the keeper, which serves the stream @guest and expects a VmctlKeptRules on @control. The
 * keeper reports there, as net/report.h says, and is ready once the guest has its files. @project
 * may be NULL. The files of a session that @signs_in are kept apart. */
VmctlJail *vmctl_kept_start (VmctlStore *store, const char *agent, const char *project,
                             gboolean signs_in, int control, int guest, GError **error);

VmctlLogout *vmctl_kept_forget (VmctlStore *store, const char *agent, gboolean conversations,
                                GError **error);
