/* A session's shared folders: their start, what the view reports, and their end. */
#pragma once

#include "base/log.h"
#include "base/store.h"
#include "machine/machine.h"

typedef struct Project Project;

/* Shares what @plan names with @machine. @dir is the session's folder. Sets *@project even when it
 * fails, unless nothing is shared. The other functions take NULL too. */
gboolean project_start (Project **project, VmctlStore *store, const char *dir, JsonObject *plan,
                        VmctlMachine *machine, GCancellable *cancellable, GError **error);

/* From now on, writes the view's reports to @log. */
void project_watch (Project *project, VmctlLog *log);

/* Once the machine is gone: logs the last reports, seals the journal, and frees @project. Sets
 * "hidden", "refused" and "unsaved" in @record, which is NULL if the session never began. */
void project_finish (Project *project, JsonObject *record);
