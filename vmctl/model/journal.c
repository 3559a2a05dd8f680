/* The tables of model/journal.h. */
#include "model/journal.h"

#include "model/table.h"

static const char *const job_kinds[] = { "copy", "preserve", "seal",     "check",
                                         "diff", "restore",  "versions", NULL };
static const char *const line_kinds[] = { "summary", "own",      "change",   "ref",
                                          "version", "restored", "conflict", "kept",
                                          "branch",  "dropped",  NULL };

VMCTL_DEFINE_TYPE (VmctlLaterSession, vmctl_later_session,
                   FIELD (VmctlLaterSession, name, BYTES, REQUIRED),
                   FIELD (VmctlLaterSession, project, BYTES, REQUIRED),
                   FIELD (VmctlLaterSession, dir, BYTES, REQUIRED))

VMCTL_DEFINE_TYPE (VmctlRestoreRequest, vmctl_restore_request,
                   FIELD (VmctlRestoreRequest, verb, ENUM, REQUIRED, .names = vmctl_verbs),
                   FIELD (VmctlRestoreRequest, force, BOOL, REQUIRED),
                   FIELD (VmctlRestoreRequest, dry_run, BOOL, REQUIRED),
                   FIELD (VmctlRestoreRequest, paths, STRV, REQUIRED),
                   FIELD (VmctlRestoreRequest, session, TEXT, REQUIRED),
                   FIELD (VmctlRestoreRequest, started, INT, REQUIRED),
                   FIELD (VmctlRestoreRequest, later, LIST, REQUIRED,
                          .type = &vmctl_later_session_type))

VMCTL_DEFINE_TYPE (VmctlJobRequest, vmctl_job_request,
                   FIELD (VmctlJobRequest, kind, TAG, REQUIRED, .names = job_kinds),
                   FIELD (VmctlJobRequest, restore, INLINE, REQUIRED,
                          .type = &vmctl_restore_request_type, .when = ON (VMCTL_JOB_RESTORE)),
                   FIELD (VmctlJobRequest, patches, BOOL, REQUIRED),
                   FIELD (VmctlJobRequest, running, BOOL, REQUIRED),
                   FIELD (VmctlJobRequest, mask, STRUCT, REQUIRED, .type = &vmctl_mask_spec_type,
                          .when = ON (VMCTL_JOB_DIFF)))

VMCTL_DEFINE_TYPE (VmctlJobSummary, vmctl_job_summary,
                   FIELD (VmctlJobSummary, failure, BYTES, OPTIONAL),
                   FIELD (VmctlJobSummary, code, INT, REQUIRED),
                   FIELD (VmctlJobSummary, damaged, STRV, REQUIRED),
                   FIELD (VmctlJobSummary, copy_size, INT, REQUIRED),
                   FIELD (VmctlJobSummary, index_entries, INT, REQUIRED),
                   FIELD (VmctlJobSummary, changed, BOOL, REQUIRED),
                   FIELD (VmctlJobSummary, whole, BOOL, REQUIRED))

#define CARRIES(member, prefix, kinds)                                                             \
  FIELD (VmctlJobLine, member, STRUCT, REQUIRED, .type = &prefix##_type, .when = (kinds))

VMCTL_DEFINE_TYPE (VmctlJobLine, vmctl_job_line,
                   FIELD (VmctlJobLine, kind, TAG, REQUIRED, .names = line_kinds),
                   CARRIES (summary, vmctl_job_summary, ON (VMCTL_LINE_SUMMARY)),
                   CARRIES (own_file, vmctl_own_file, ON (VMCTL_LINE_OWN_FILE)),
                   CARRIES (change, vmctl_change, ON (VMCTL_LINE_CHANGE)),
                   CARRIES (ref, vmctl_ref_move, ON (VMCTL_LINE_REF)),
                   CARRIES (version, vmctl_saved_version, ON (VMCTL_LINE_VERSION)),
                   CARRIES (outcome, vmctl_path_outcome,
                            ON (VMCTL_LINE_RESTORED) | ON (VMCTL_LINE_CONFLICT)
                                | ON (VMCTL_LINE_KEPT)),
                   CARRIES (tip, vmctl_tip, ON (VMCTL_LINE_BRANCH) | ON (VMCTL_LINE_DROPPED)))

VMCTL_DEFINE_TYPE (VmctlCopySize, vmctl_copy_size, FIELD (VmctlCopySize, bytes, INT, REQUIRED))
