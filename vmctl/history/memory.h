/* Reads and clears what an agent remembers. */
#pragma once

#include "model/credential.h"
#include "store/store.h"

/* The memory of @agent for the project that @folder is in, or that it was until it was removed.
 * If it @clears, the result has the notes that are gone. */
VmctlMemory *vmctl_memory_read (VmctlStore *store, const char *agent, const char *folder,
                                gboolean clears, GError **error);

/* A memory outlasts its agent's definition, as conversations do. */
gboolean vmctl_memory_exists (VmctlStore *store, const char *agent);

/* Removes all of @agent's memories. Sets *@had_any if one held something. */
gboolean vmctl_memory_forget_all (VmctlStore *store, const char *agent, gboolean *had_any,
                                  GError **error);
