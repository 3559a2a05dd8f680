/* Finds the files that the risk rules come from: share/risks/content.yaml, share/risks/KIND.yaml,
 * the user's own risks/KIND.yaml, and last the computer's mandate. Of the user's entries, those are
 * left out that the mandate defines, or that its rules name as traits.
 *
 * Evidence can be read while the mandate can't. Then only vmctl's own rules count, and the list
 * of changes says so. */
#pragma once

#include "evidence/risk.h"
#include "settings/mandate-file.h"

/* @kind is one of VMCTL_RISK_KINDS. */
VmctlRisks *vmctl_risks_load (VmctlStore *store, const char *kind, GError **error);

/* A digest of all that the rules of each kind come from. It parses none of vmctl's own. */
char *vmctl_risks_digest (VmctlStore *store, GError **error);

/* A sentence for each rule, of any kind, that is not as vmctl has it. Unless the user or the
 * mandate has any rules, this parses nothing. */
GStrv vmctl_risks_list_changes (VmctlStore *store, GError **error);
/* Only those by which a rule or a trait of vmctl's may flag less. */
GStrv vmctl_risks_list_weakened (VmctlStore *store);

gboolean vmctl_risks_check_mandate (const VmctlMandateFile *mandate, GError **error);
/* The VmctlHoldRules of the mandate's own project rules. */
GPtrArray *vmctl_risks_list_mandated_holds (const VmctlMandateFile *mandate);
