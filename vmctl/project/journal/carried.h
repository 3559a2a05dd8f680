/* Git itself can carry a held file to the host: from the index, the stash or a commit, the user's
 * own git would write it. */
#pragma once

#include "project/commits/commits.h"
#include "project/journal/worker.h"

/* A table from each such path to its VmctlCarried: those stored at the session's end or, before
 * that, those found now. The worker's repositories must be loaded. */
GHashTable *vmctl_carried_load (VmctlWorker *worker);

/* If git carries @path, says so in its @change, and takes it out of the table. */
void vmctl_carried_mark (VmctlWorker *worker, VmctlCommits *commits, GHashTable *carried,
                         const char *path, VmctlChange *change);

/* Prints a change for each path that is left in the table. */
void vmctl_carried_print_rest (VmctlWorker *worker, VmctlCommits *commits, GHashTable *carried);

/* Call at the session's end. */
gboolean vmctl_carried_save (VmctlWorker *worker, GError **error);
