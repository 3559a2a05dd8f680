/* What an ended session has left, whether it is in the store or in an export. */
#pragma once

#include "evidence/disk.h"
#include "history/findings.h"
#include "history/sealing.h"
#include "store/scratch.h"
#include "vmctl/types.h"

typedef struct
{
  VmctlStore *store; /* For an export, a temporary one with the user's configuration. */
  VmctlRecord *record;
  VmctlLayer *image;      /* NULL if it is missing. */
  VmctlScratch *unpacked; /* The temporary store's folder, or NULL. */
  VmctlDiff *redacted;    /* A redacted export has this in place of its journal and disks. */
  const char *signers;    /* As in VmctlSealed. The caller sets it, and owns it. */
} VmctlEvidence;

/* @reference is as for vmctl_session_find_any(), or the path of an export. */
VmctlEvidence *vmctl_evidence_open (VmctlStore *store, const char *reference,
                                    GCancellable *cancellable, GError **error);
/* The same for a @record of the store's, which this copies. */
VmctlEvidence *vmctl_evidence_new (VmctlStore *store, const VmctlRecord *record, GError **error);
void vmctl_evidence_free (VmctlEvidence *evidence);

/* Fails with BUSY while the session runs, and says that it must be at rest to @purpose. The
 * functions below call this before they read the disk or the seal. */
gboolean vmctl_evidence_check_ended (VmctlEvidence *evidence, const char *purpose, GError **error);

/* Fails while the session runs, or if the disks below its own are missing. */
gboolean vmctl_evidence_find_disk (VmctlEvidence *evidence, VmctlDisk *disk, GError **error);

typedef enum
{
  VMCTL_DISK_NOW,
  VMCTL_DISK_IF_QUICK, /* If that adds little to the time that the session took. */
  VMCTL_DISK_LATER,
} VmctlDiskEffort;

typedef struct
{
  const char *only; /* As for vmctl_client_diff(). */
  VmctlEngine engine;
  gboolean patches;       /* Nothing is then masked. */
  gboolean counts;        /* Changes get the counts of their lines, even with no patches. */
  gboolean against_clean; /* As VMCTL_DIFF_AGAINST_CLEAN. */
  gboolean tolerant;      /* A part that can't be read is named in the verdict, and is no error. */
  VmctlDiskEffort disk;
} VmctlExamination;

/* A running session's disk is left out, unless "only" asks for it. Whatever examines the whole of
 * an ended session also keeps its findings. */
VmctlDiff *vmctl_evidence_diff (VmctlEvidence *evidence, VmctlExamination how,
                                GCancellable *cancellable, GError **error);
/* Works the findings out anew. */
VmctlFindings *vmctl_evidence_find (VmctlEvidence *evidence, VmctlDiskEffort disk,
                                    GCancellable *cancellable, GError **error);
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
