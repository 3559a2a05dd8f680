/* Flags changed files by rules that are data. A later entry replaces an earlier one of its name.
 *
 *   NAME:
 *     level: high           # low or medium; "routine" folds and doesn't flag; "off" does nothing
 *     why: One sentence.
 *     technique: T1053.003  # in MITRE ATT&CK
 *     paths: [GLOB...]      # one must match, as in evidence/risk-paths.h
 *     except: [GLOB...]     # none may
 *     changes: [added...]   # one must be the change
 *     traits: [WORD...]     # the caller must have found one
 *     with: [WORD...]       # and all of these
 *     unless: [WORD...]     # and none of these
 *     ignore-case: true
 *     fallback: true        # flags only a change that no rule before it has
 *     catch-all: true       # flags only a change that no other rule covers, be it routine or off
 *     cause: the words      # for a change that has no cause, and whose first flag this is
 *
 * Every list may be left out. An entry with the keys of evidence/content.h defines a trait. */
#pragma once

#include "evidence/risk-paths.h"
#include "model/change.h"
#include "model/share.h"

typedef struct
{
  GPtrArray *rules;       /* Highest level first. */
  GPtrArray *traits;      /* The VmctlContentTraits, for the jail that reads the files. */
  GStrv changes;          /* A sentence for each entry that came while "notes_changes" was set. */
  gboolean notes_changes; /* The caller sets this once vmctl's own rules are in. */
} VmctlRisks;

/* With no rules yet. */
VmctlRisks *vmctl_risks_new (void);
void vmctl_risks_free (VmctlRisks *risks);
/* Errors begin with @origin and the line. */
gboolean vmctl_risks_add (VmctlRisks *risks, const char *text, const char *origin, GError **error);

/* Gives @change its flags, highest first, by its path, its kind and its traits, which this empties.
 * A rename also counts as a deletion of the old path and an addition of the new one. A change with
 * no flag that a routine rule covers gets that rule's name as its routine. A change that is flagged
 * or held loses its fold. */
void vmctl_risks_flag (VmctlRisks *risks, VmctlChange *change);
/* The same as if the change were at @path. */
void vmctl_risks_flag_as (VmctlRisks *risks, VmctlChange *change, VmctlRiskPath path);

/* Adds a VmctlHoldRule to @rules for each high rule, but for fallbacks, catch-alls and those that
 * have "with". */
void vmctl_risks_list_held (VmctlRisks *risks, GPtrArray *rules);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (VmctlRisks, vmctl_risks_free)
