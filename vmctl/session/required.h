/* Lays the settings that the computer's mandate requires over all others. */
#pragma once

#include "session/request.h"
#include "settings/mandate-file.h"

/* Reads the mandate and checks all of it, so that a fault in any part stops every start. */
VmctlMandateFile *vmctl_required_load (GError **error);

/* Comes after all that the user has set, and adds to @agent's `overruled`. A value of the user's
 * that is stricter than the required one stays. */
gboolean vmctl_required_apply (const VmctlMandateFile *mandate, const VmctlRequest *request,
                               VmctlDefinition *agent, GError **error);

/* Fails if the mandate takes all entries out of the list @name, for what would add one later. */
gboolean vmctl_required_check_addition (const char *name, GError **error);

/* Whether the number @a protects more than @b, as values of @option. */
gboolean vmctl_option_is_stricter (const VmctlOption *option, gint64 a, gint64 b);
