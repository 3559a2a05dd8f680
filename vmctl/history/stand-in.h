/* Stands in for a session's record that is damaged or missing, so that the session is still listed,
 * kept and undone. */
#pragma once

#include <json-glib/json-glib.h>

/* Whether @dir, which has no record, is a session all the same. The others are starts that are
 * under way or were killed. @is_locked says whether a process holds the folder. */
gboolean vmctl_stand_in_is_due (const char *dir, gboolean is_locked);

/* What the log's first entry and the plan still tell, with the message of @damage as "damaged". It
 * has no "project" member if neither tells that, and no "layer" unless the log does. */
JsonObject *vmctl_stand_in_new (const char *dir, const GError *damage);
