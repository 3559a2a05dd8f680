/* Undo, redo and apply for a kept session, and keeping them apart from running ones. */
#pragma once

#include "store/store.h"
#include "vmctl/types.h"

typedef struct
{
  const char *verb;         /* "undo", "redo" or "apply". */
  const char *const *paths; /* As a user gives them. NULL or none for all. */
  gboolean force;
  gboolean dry_run;
} VmctlUndo;

JsonObject *vmctl_session_restore (VmctlStore *store, JsonObject *record, const VmctlUndo *undo,
                                   GCancellable *cancellable, GError **error);

/* Lists the versions that those have replaced, and writes them into @folder unless that is NULL. */
JsonObject *vmctl_session_versions (VmctlStore *store, JsonObject *record, const char *folder,
                                    GCancellable *cancellable, GError **error);

/* The lock that an undo has alone, and that a starting session waits for. There is one for all
 * projects, since they can lie in each other. -1 on failure. */
int vmctl_session_lock_project (VmctlStore *store, gboolean shared, GCancellable *cancellable,
                                GError **error);

/* Gives the notices of a start with @plan. */
void vmctl_session_announce_share (VmctlStore *store, JsonObject *plan);
