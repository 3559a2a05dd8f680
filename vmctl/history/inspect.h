/* What an ended session has left, whether it is in the store or in an export. */
#pragma once

#include "history/sealing.h"
#include "model/change.h"
#include "store/scratch.h"
#include "vmctl/types.h"

typedef struct
{
  VmctlStore *store; /* For an export, a temporary one with the user's configuration. */
  VmctlRecord *record;
  VmctlLayer *image;      /* NULL if it is missing. */
  gboolean against_clean; /* As VMCTL_DIFF_AGAINST_CLEAN. */
  VmctlScratch *unpacked; /* The temporary store's folder, or NULL. */
  VmctlDiff *redacted;    /* A redacted export has this in place of its journal and disks. */
} VmctlEvidence;

/* @reference is as for vmctl_session_find_any(), or the path of an export. */
VmctlEvidence *vmctl_evidence_open (VmctlStore *store, const char *reference,
                                    GCancellable *cancellable, GError **error);
void vmctl_evidence_free (VmctlEvidence *evidence);

/* Fails with BUSY while the session runs, and says that it must be at rest to @purpose. The four
 * functions below call this before they read the disk or the seal. */
gboolean vmctl_evidence_check_ended (VmctlEvidence *evidence, const char *purpose, GError **error);

/* As vmctl_client_diff(). A running session's disk is left out, unless @only asks for it. */
VmctlDiff *vmctl_evidence_diff (VmctlEvidence *evidence, const char *only, const char *engine,
                                gboolean patch, GCancellable *cancellable, GError **error);
/* All the changes, with their patches and the verdict, and not masked. A part that can't be read is
 * no error: the verdict names it. */
VmctlDiff *vmctl_evidence_examine_all (VmctlEvidence *evidence, GCancellable *cancellable,
                                       GError **error);
/* Copies @guest_path from the disk to "item" in the empty folder @stage. */
gboolean vmctl_evidence_fetch (VmctlEvidence *evidence, const char *guest_path, gboolean plain_only,
                               const char *stage, GCancellable *cancellable, GError **error);
/* @digest may be NULL. */
VmctlVerification *vmctl_evidence_verify (VmctlEvidence *evidence, const char *digest,
                                          GCancellable *cancellable, GError **error);
char *vmctl_evidence_report (VmctlEvidence *evidence, GCancellable *cancellable, GError **error);

/* This one also works while the session runs. */
gboolean vmctl_evidence_replay (VmctlEvidence *evidence, VmctlReplayFunc func, gpointer data,
                                GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (VmctlEvidence, vmctl_evidence_free)
