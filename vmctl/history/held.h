/* Held changes that outlast their session: a resume takes them over, and any other start names
 * them. */
#pragma once

#include "history/record.h"
#include "model/share.h"

/* The sessions that are over, were no reviews, shared a folder with @share, and have held changes
 * that wait. Newest first. Starts a jail only the first time after such a session has crashed. */
GPtrArray *vmctl_session_list_waiting (VmctlStore *store, const VmctlShare *share);

/* Gives a notice for each of those. @parent is the id of the session that is resumed, or NULL. */
void vmctl_session_announce_held (VmctlStore *store, const VmctlShare *share, const char *parent);

typedef struct VmctlInheritance VmctlInheritance;

/* Copies the held changes of the session @parent that were never applied into the empty journal in
 * @dir, before the view starts. With NULL for @parent there are none. */
VmctlInheritance *vmctl_inheritance_new (VmctlStore *store, const char *parent, const char *dir,
                                         const VmctlShare *share, GCancellable *cancellable,
                                         GError **error);

/* From now on they no longer wait in the parent. Call this once the new session has a record, since
 * a start that fails before that leaves nothing behind. */
void vmctl_inheritance_confirm (const VmctlInheritance *inheritance);

void vmctl_inheritance_free (VmctlInheritance *inheritance);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (VmctlInheritance, vmctl_inheritance_free)
