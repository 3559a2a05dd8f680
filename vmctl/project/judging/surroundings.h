/* What lies around a changed file. Paths here are as users know them, from the project's top. */
#pragma once

#include "project/journal/worker.h"

/* The newest entry of @path, if the guest wrote, made or removed what is there. A file that it
 * wrote again as it was has one too, though that is no change. */
const VmctlEntry *vmctl_around_find_written (VmctlWorker *worker, const char *path);

/* Whether the guest left something at @path. The folder answers where the journal can't. */
gboolean vmctl_around_has (VmctlWorker *worker, const char *path);

/* The text at @path as the guest left it, and as it found it; NULL if there is none. */
char *vmctl_around_read_left (VmctlWorker *worker, const char *path);
char *vmctl_around_read_found (VmctlWorker *worker, const char *path);

/* Whether @change lies in a folder that a build tool fills. @cache is a table from strings, which
 * it frees, that is kept between calls. */
gboolean vmctl_around_is_output (VmctlWorker *worker, GHashTable *cache, const VmctlChange *change);

/* Whether a source file beside @path has the name from which a compiler would make that. */
gboolean vmctl_around_has_source (VmctlWorker *worker, const char *path);

/* Whether Python, started nearby, would import @path in place of a module of its own or a tool. */
gboolean vmctl_around_shadows_module (VmctlWorker *worker, const char *path);

/* The set of words, and so of paths, in the hooks that the project had before the session. */
GHashTable *vmctl_around_list_hooked (VmctlWorker *worker);

/* The HOST[:PORT] of each registry that the user has set up for the lockfile at @path. */
GStrv vmctl_around_list_mirrors (VmctlWorker *worker, const char *path);
