/* What has become of a session's held changes. The notes lie beside the journal, so that a start
 * or a prune can read them with no jail. @dir is the session's folder, and paths are as a diff
 * shows them. */
#pragma once

#include "model/journal.h"
#include "store/store.h"

/* Notes that an ended session has held changes, which have yet to be listed. */
gboolean vmctl_held_begin (const char *dir, GError **error);

/* Lists the held changes of a session that is over, if it may have any and that is still to do. */
gboolean vmctl_held_list (VmctlStore *store, const char *dir, GCancellable *cancellable,
                          GError **error);

/* Empty notes if there are none, or if they are damaged. */
VmctlHeldNotes *vmctl_held_load (const char *dir);

/* Whether the notes don't yet say which changes wait, as after a crash. FALSE while it runs. */
gboolean vmctl_held_is_unlisted (const char *dir);

/* Whether a change waits in a session that is over. TRUE where that is not known yet. */
gboolean vmctl_held_waits (const char *dir);

/* Sets "held" and "waiting" in the VmctlChanges of a diff, which have their flags already. */
void vmctl_held_mark (const char *dir, GPtrArray *changes);

/* Gives @fate to the path of each VmctlPathOutcome. Only what was applied can become undone. */
gboolean vmctl_held_note (const char *dir, const GPtrArray *outcomes, VmctlHeldFate fate,
                          GError **error);

/* Has a resume in @dir decline the versions that were declined in its @parent. */
gboolean vmctl_held_keep_declined (const char *dir, const VmctlHeldNotes *parent, GError **error);

/* Declines the waiting changes at or below the view's @paths, or with none all of them. */
gboolean vmctl_held_decline (VmctlStore *store, const char *dir, const VmctlShare *share,
                             GStrv paths, GCancellable *cancellable, GError **error);
