/* What a session changed in its project, and taking that back. The work is vmctl-journal's, in a
 * jail. @dir is the session's folder or, for reading, a copy of it. */
#pragma once

#include "base/store.h"

#include <json-glib/json-glib.h>

/* NULL with no error for a session that shared nothing. */
JsonObject *vmctl_changes_load_plan (const char *dir, GError **error);

/* Before a review's start. */
gboolean vmctl_changes_make_copy (const char *dir, JsonObject *plan, GCancellable *cancellable,
                                  GError **error);

/* Keeps what the guest left, within bounds, so that the changes read the same later. Call it once
 * the view has ended. For a session that crashed, the functions below do. */
gboolean vmctl_changes_seal (const char *dir, GCancellable *cancellable, GError **error);

/* The changes, with their flags. With @patches, those that git can apply have a "patch". */
JsonArray *vmctl_changes_list (VmctlStore *store, const char *dir, gboolean patches,
                               GCancellable *cancellable, GError **error);

/* Of the journal of a session that is over. Undo, redo and apply don't change it. */
char *vmctl_changes_digest (const char *dir, GError **error);

/* These two start no jail, and say yes where they can't tell. */
gboolean vmctl_changes_exist (const char *dir);
gboolean vmctl_changes_are_unapplied (const char *dir);

/* Bytes on disk of the journal, and of a review's copy as it was made. */
gint64 vmctl_changes_usage (const char *dir);

/* @request has "undo", "force", "dry_run" and "paths", which are the view's. Gives "changed",
 * "conflicts" and "kept". */
JsonObject *vmctl_changes_restore (const char *dir, JsonObject *plan, JsonObject *request,
                                   GCancellable *cancellable, GError **error);
