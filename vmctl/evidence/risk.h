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
 *     fallback: true        # flags only a change that no rule before it has
 *
 * Every list may be left out. */
#pragma once

#include "model/change.h"
#include "model/share.h"
#include "store/store.h"

/* The rules, highest level first. */
typedef GPtrArray VmctlRisks;

/* @kind is "disk" or "project". */
VmctlRisks *vmctl_risks_load (VmctlStore *store, const char *kind, GError **error);
/* With no rules yet. */
VmctlRisks *vmctl_risks_new (void);
/* Errors begin with @origin and the line. */
gboolean vmctl_risks_add (VmctlRisks *risks, const char *text, const char *origin, GError **error);

/* Gives @change its flags, highest first, by its path, its kind and its traits, which this empties.
 * A rename also counts as a deletion of the old path and an addition of the new one. A change with
 * no flag that a routine rule covers gets that rule's name as its routine. */
void vmctl_risks_flag (VmctlRisks *risks, VmctlChange *change);

/* Adds a VmctlHoldRule to @rules for each high rule. */
void vmctl_risks_list_held (VmctlRisks *risks, GPtrArray *rules);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (VmctlRisks, g_ptr_array_unref)
