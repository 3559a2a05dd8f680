/* Finds the files that the risk rules come from: share/risks/content.yaml, share/risks/KIND.yaml,
 * and then the user's own risks/KIND.yaml. */
#pragma once

#include "evidence/risk.h"
#include "store/store.h"

/* @kind is "disk" or "project". */
VmctlRisks *vmctl_risks_load (VmctlStore *store, const char *kind, GError **error);

/* A digest of all that the rules of both kinds come from. It parses none of that. */
char *vmctl_risks_digest (VmctlStore *store, GError **error);
