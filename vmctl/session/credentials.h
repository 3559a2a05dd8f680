/* What a session is told of who its user is: stand-ins for keys, and a name for git. */
#pragma once

#include "agent/definition.h"

/* Finds the value of each of the plan's secrets, and sets its variable to a stand-in. Gives objects
 * with "name", "value", "stand_in", "hosts" and "from". */
JsonArray *vmctl_credentials_gather (VmctlStore *store, VmctlDefinition *plan,
                                     GCancellable *cancellable, GError **error);

/* Whether any secret has a value, other than a token for a code forge. Opens no keyring. */
gboolean vmctl_credentials_has_key (VmctlStore *store, VmctlSettings *settings);

/* For settings that are only shown: hides any key that was given as a variable. */
void vmctl_credentials_hide (VmctlSettings *settings);

/* Adds @credentials to @network, and the user's name and e-mail for git in @project, which may be
 * NULL. */
void vmctl_credentials_apply (JsonArray *credentials, const char *project, JsonObject *network);
