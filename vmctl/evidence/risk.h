/* Flags changed files by rules that are data: share/risks/KIND.yaml, and then the user's own
 * risks/KIND.yaml, whose rules add to those or replace them by name.
 *
 *   NAME:
 *     level: high           # low or medium; "routine" folds and doesn't flag; "off" does nothing
 *     why: One sentence.
 *     paths: [GLOB...]      # one must match, as in base/glob.h
 *     except: [GLOB...]     # none may
 *     changes: [added...]   # one must be the change
 *     traits: [WORD...]     # the caller must have found one
 *     unless: [WORD...]     # and none of these
 *     ignore-case: true
 *
 * Every list may be left out. */
#pragma once

#include "store/store.h"

typedef struct VmctlRisks VmctlRisks;

/* @kind is "disk" or "project". */
VmctlRisks *vmctl_risks_load (VmctlStore *store, const char *kind, GError **error);
/* With no rules yet. */
VmctlRisks *vmctl_risks_new (void);
/* Errors begin with @origin and the line. */
gboolean vmctl_risks_add (VmctlRisks *risks, const char *text, const char *origin, GError **error);
void vmctl_risks_free (VmctlRisks *risks);

/* Sets the "flags" of @change, highest first, from its "path", its "change" and @traits, which may
 * be NULL. A rename also counts as "deleted" for its "from" and as "added" for its path. A change
 * with no flag that a routine rule covers gets that rule's name as "routine". */
void vmctl_risks_flag (VmctlRisks *risks, JsonObject *change, const char *const *traits);

/* 1, 2 and 3 for "low", "medium" and "high"; 0 for anything else, NULL included. */
int vmctl_risk_rank (const char *level);
/* The highest rank among the flags of one change. */
int vmctl_risk_rank_change (JsonObject *change);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (VmctlRisks, vmctl_risks_free)
