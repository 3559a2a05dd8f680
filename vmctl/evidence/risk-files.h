/* Finds the files that the risk rules come from: share/risks/content.yaml, share/risks/KIND.yaml,
 * and then the user's own risks/KIND.yaml. */
#pragma once

#include "evidence/risk.h"
#include "store/store.h"

/* @kind is "project", "disk" or "behaviour". */
VmctlRisks *vmctl_risks_load (VmctlStore *store, const char *kind, GError **error);

/* A sentence for each rule, of any kind, that is not as vmctl has it. */
GStrv vmctl_risks_list_changes (VmctlStore *store, GError **error);

/* A digest of all that the rules of each kind come from. It parses none of that. */
char *vmctl_risks_digest (VmctlStore *store, GError **error);
