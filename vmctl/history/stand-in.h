/* Stands in for a session's record that is damaged or missing, so that the session is still listed,
 * kept and undone. */
#pragma once

#include "model/record.h"

/* Whether @dir, which has no record, is a session all the same, and not the folder of a start or a
 * removal that is unfinished. @is_locked says whether a process holds the folder. */
gboolean vmctl_stand_in_is_due (const char *dir, gboolean is_locked);

/* Has what the log's first entry or the share still tells, and the message of @damage. If neither
 * can be read, the share's mode is VMCTL_SHARE_UNKNOWN. The layer is known only from the log. */
VmctlRecord *vmctl_stand_in_new (const char *dir, const GError *damage);
