/* Questions about a repository's commits and other objects, and the keeping of those that only an
 * undo still needs. Ids are passed as arrays of interned strings. */
#pragma once

#include "project/git/moves.h"

/* Adds the ids in @value, which is that of @name, to @tips or, for an index entry, to @blobs.
 * Either may be NULL. */
void vmctl_git_add_ids (const char *name, const char *value, GPtrArray *tips, GPtrArray *blobs);

/* The ids of all refs in @values. */
GPtrArray *vmctl_git_list_tips (GHashTable *values);

/* A table from each of @ids to the object that it names with @suffix after it, if there is one. */
GHashTable *vmctl_git_look_up (VmctlGit *git, const GPtrArray *ids, const char *suffix);

/* The commits that @tips reach and @holders don't, oldest first: a line each, with its parents. */
GString *vmctl_git_list_unheld (VmctlGit *git, const GPtrArray *tips, const GPtrArray *holders,
                                GError **error);

/* Whether the repository has @blobs, and all that @tips reach. What @holders reach is taken to be
 * there. */
gboolean vmctl_git_has_objects (VmctlGit *git, const GPtrArray *tips, const GPtrArray *blobs,
                                const GPtrArray *holders);

/* Packs into the journal the objects that the guest left with no ref or index entry, which the
 * host's `git gc` is now free to remove. A repository that the guest made needs none of this. */
void vmctl_git_preserve (VmctlWorker *worker, const VmctlRepository *repository);

/* Puts the objects that were packed so back into the repository. */
void vmctl_git_recover (VmctlGit *git, const VmctlRepository *repository);

/* soundness.c. Whether the object file that the guest left at @entry, @inside the repository's own
 * folder, is what its name says. A loose object is checked in full, and a pack by its beginning.
 * TRUE where there is no telling. */
gboolean vmctl_git_left_sound_object (VmctlWorker *worker, const VmctlEntry *entry,
                                      const char *inside);
