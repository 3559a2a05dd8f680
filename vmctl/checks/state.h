/* Checks what is stored against its digests, and what runs against how it started. */
#pragma once

#include "store/store.h"

/* Adds {"check", "status", "detail", "fix"}. The first line of @text is the detail, and the rest
 * the fix. */
void vmctl_finding_add (JsonArray *findings, const char *check, const char *status,
                        const char *text);

/* Findings about @agent and its sessions; with NULL, about everything. */
JsonArray *vmctl_check (VmctlStore *store, const char *agent, GCancellable *cancellable,
                        GError **error);
