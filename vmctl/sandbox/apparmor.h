/* Recognises Ubuntu's limit on user namespaces, which AppArmor lifts for vmctl's profile. */
#pragma once

#include <glib.h>

/* Whether this host has the limit, and this process is subject to it. */
gboolean vmctl_apparmor_is_in_the_way (void);
/* If so, adds that and the fix to an error that is set. Gives whether it did. */
gboolean vmctl_apparmor_explain (GError **error);
