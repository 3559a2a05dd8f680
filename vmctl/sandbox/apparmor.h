/* Recognises Ubuntu's limit on user namespaces, which AppArmor lifts for vmctl's profile. */
#pragma once

#include <glib.h>

/* Whether this host has the limit, and this process is subject to it. */
gboolean vmctl_apparmor_is_in_the_way (void);
/* If the limit is in the way, adds the cause and the fix to an error that is set, and returns
 * TRUE. */
gboolean vmctl_apparmor_explain (GError **error);
