/* Takes a session's changes out of its project, or puts them in, and gives back the versions that
 * doing so has replaced. @dir is the session's folder. */
#pragma once

#include <json-glib/json-glib.h>

/* @request has "verb", "session", "started", "undo", "force", "dry_run", "paths", which are the
 * view's, and "later": the "name", "project" and "dir" of each later session whose changes may
 * still stand. Gives "changed", "conflicts", "kept", "refs", "branches" and "dropped". */
JsonObject *vmctl_changes_restore (const char *dir, JsonObject *plan, JsonObject *request,
                                   GCancellable *cancellable, GError **error);

/* Adds to such a result that @damage keeps it from being whole. */
void vmctl_changes_add_damage (JsonObject *result, const char *damage);

/* Also writes them into @folder, unless that is NULL. */
JsonArray *vmctl_changes_versions (const char *dir, JsonObject *plan, const char *folder,
                                   GCancellable *cancellable, GError **error);
