/* The logins that the host keeps for agents. Only a sign-in makes one, in a folder of its own, so
 * that a failed sign-in leaves the old login as it was. */
#pragma once

#include "agent/definition.h"
#include "net/tokens.h"

/* Whether the definition says enough for the host to keep its login, and doesn't forbid that. */
gboolean vmctl_logins_on_host (const VmctlSpec *spec);

/* Sets *@login to the agent's, or to NULL if it has none. The tokens in a login that release 0.1.0
 * kept for the guest are moved to the host first. */
gboolean vmctl_logins_open (VmctlStore *store, const VmctlDefinition *agent, VmctlLogin **login,
                            GError **error);
/* Whether vmctl_logins_open() would find a login. Changes nothing. */
gboolean vmctl_logins_exists (VmctlStore *store, const VmctlDefinition *agent);

/* Call before a guest may write the agent's login files, which then never move to the host. */
gboolean vmctl_logins_cede (VmctlStore *store, const char *agent, GError **error);

/* The caller sees to it that only one sign-in of @agent is under way. @files are the definition's
 * `login-file`. Ending fails if the sign-in has left no whole login. */
gboolean vmctl_logins_begin_sign_in (VmctlStore *store, const char *agent, GError **error);
gboolean vmctl_logins_end_sign_in (VmctlStore *store, const char *agent, const char *const *files,
                                   GError **error);
