/* Checks what is stored against its digests, and what runs against how it started. */
#pragma once

#include "model/upkeep.h"
#include "store/store.h"

/* Adds a diagnosis to @list, and gives it. The first line of @text is the detail, and the rest the
 * fix. */
VmctlDiagnosis *vmctl_diagnosis_add (GPtrArray *list, const char *check, VmctlHealth status,
                                     const char *text);

/* Gives a list of VmctlDiagnosis about @agent and its sessions; with NULL, about everything. */
GPtrArray *vmctl_check (VmctlStore *store, const char *agent, GCancellable *cancellable,
                        GError **error);
