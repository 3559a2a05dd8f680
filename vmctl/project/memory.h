/* An agent's memory for a project: a folder in vmctl's state, which a session shares as one more
 * area. The view and the journal then treat it as they do the project. */
#pragma once

#include "model/share.h"
#include "store/store.h"

/* The most that one memory may hold, by vmctl_memory_weigh(), and its longest path. */
#define VMCTL_MEMORY_MAX_BYTES (8 << 20)
#define VMCTL_MEMORY_MAX_PATH 1024

/* The folder with all of @agent's memories or, with "", with every agent's. */
char *vmctl_memory_dir (VmctlStore *store, const char *agent);

/* The folder of one memory. @repository is the one that lies outside @project, or NULL. */
char *vmctl_memory_locate (VmctlStore *store, const char *agent, const char *project,
                           const char *repository);

/* Adds the area to @share, if @spec has a memory. Makes no folder. */
void vmctl_memory_add_area (VmctlStore *store, const VmctlSpec *spec, VmctlShare *share);

/* Makes the area's folder, if @share has that area. */
gboolean vmctl_memory_ensure (const VmctlShare *share, GError **error);

/* Points the area of a stored @share into the state that its session's @dir is in now, since the
 * state folder may have been moved. */
void vmctl_memory_relocate (VmctlShare *share, const char *dir);

/* The bytes of the files below @folder, and 4K for each name, which bounds their number too. */
gint64 vmctl_memory_weigh (const char *folder);

/* Whether a path of the view's lies in the memory. */
gboolean vmctl_is_in_memory (const char *path);
