/* Flags a project's changes by the rules, and weighs in what git says of where they came from. */
#pragma once

#include "evidence/risk.h"

/* Also unfolds the few files that only the guest's own ignore rules hide. */
void vmctl_flagging_flag_changes (VmctlRisks *risks, GPtrArray *changes);

/* Gives a new list, without the entries for fetched commits that have nothing to show. */
GPtrArray *vmctl_flagging_flag_commits (VmctlRisks *risks, const GPtrArray *commits);
