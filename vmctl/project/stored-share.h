/* Keeps a share in its session's folder, with a check and a spare copy. */
#pragma once

#include "model/share.h"

/* Sets the members of @share that only a stored one has, and makes the journal's empty folder. */
gboolean vmctl_share_save (const char *dir, VmctlShare *share, GError **error);

/* From whichever file is intact. NULL with no error if there is neither a share nor a journal. If
 * the spare copy had to be used, *@damage says why; @damage may be NULL. */
VmctlShare *vmctl_share_load (const char *dir, GError **damage, GError **error);

/* The same, but also NULL with no error for a session that had no project. */
VmctlShare *vmctl_share_load_project (const char *dir, GError **error);
