/* What a session changed in its project. vmctl-journal does the work, in a jail. @dir is the
 * session's folder or, for reading, a copy of it. */
#pragma once

#include "model/change.h"
#include "model/share.h"
#include "redact/mask.h"
#include "store/store.h"

/* Makes the copy of the project that the guest of a review works on. */
gboolean vmctl_changes_make_copy (const char *dir, const VmctlShare *share,
                                  GCancellable *cancellable, GError **error);

/* Keeps what the guest left, within bounds, so that the changes read the same later. Call it once
 * the view has ended. */
gboolean vmctl_changes_seal (const char *dir, GCancellable *cancellable, GError **error);

/* The same for a session that crashed, if its project is at hand. Listing and restoring call it. */
void vmctl_changes_seal_late (const char *dir, GCancellable *cancellable);

typedef enum
{
  VMCTL_LIST_PLAIN = 0,
  VMCTL_LIST_PATCHES = 1 << 0,
  VMCTL_LIST_ONLY_HELD = 1 << 1, /* Only the changes that are held, or were. */
} VmctlListing;

/* Sets the commits, the project, the refs and the index entries of @diff, and adds to what it calls
 * unexamined. The changes have their flags and, if asked, a patch where git can apply one. @mask
 * only finds new tokens; nothing is masked. Fails with INVALID_DATA for a damaged journal. */
gboolean vmctl_changes_list (VmctlStore *store, const char *dir, VmctlMask *mask,
                             VmctlListing listing, VmctlDiff *diff, GCancellable *cancellable,
                             GError **error);

/* Reads all that the journal holds, and fails with INVALID_DATA if any of it is damaged. */
gboolean vmctl_changes_verify (const char *dir, GCancellable *cancellable, GError **error);

/* The digest of the journal of a session that is over. Undo, redo and apply don't change it. */
char *vmctl_changes_digest (const char *dir, GError **error);

/* The next three start no jail, and answer TRUE where they can't tell. */
gboolean vmctl_changes_exist (const char *dir);
gboolean vmctl_changes_are_unapplied (const char *dir);
/* Whether any change is in the project: made or applied there, and not undone as a whole. */
gboolean vmctl_changes_may_stand (const char *dir, const VmctlShare *share);

/* Whether a file of the journal is missing, or not of its size. Reads none of them. */
gboolean vmctl_changes_are_incomplete (const char *dir);

/* Seconds since an undo, a redo or an apply last saved something; G_MAXINT64 if none did. */
gint64 vmctl_changes_age_of_versions (const char *dir);

/* Bytes on disk of the journal, and of a review's copy as it was made. */
gint64 vmctl_changes_usage (const char *dir);
