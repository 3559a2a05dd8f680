/* The tables of changes, and of the results that list them. */
#include "model/change.h"

#include "model/table.h"

const char *const vmctl_levels[] = { "", "low", "medium", "high", NULL };
const char *const vmctl_change_kinds[] = { "added", "modified", "deleted", "renamed", NULL };
const char *const vmctl_file_types[] = { "",       "file", "folder", "link",    "special",
                                         "device", "pipe", "socket", "unknown", NULL };
const char *const vmctl_package_changes[] = { "installed", "changed", "removed", NULL };
const char *const vmctl_engines[] = { "auto", "ext4", "guestfs", NULL };
const char *const vmctl_verbs[] = { "undo", "redo", "apply", NULL };
const char *const vmctl_file_actions[] = { "", "create", "replace", "remove", NULL };
static const char *const conflicts[] = { "",          "changed",    "later",     "hidden",
                                         "not-kept",  "damaged",    "not-saved", "not-written",
                                         "not-empty", "no-folder",  "renamed",   "repository",
                                         "locked",    "moved",      "committed", "checked-out",
                                         "clash",     "no-objects", "wrecked",   "unreadable",
                                         "outdated",  "refused",    NULL };

VMCTL_DEFINE_TYPE (VmctlFlag, vmctl_flag, FIELD (VmctlFlag, rule, TEXT, REQUIRED),
                   FIELD (VmctlFlag, level, ENUM, REQUIRED, .names = vmctl_levels),
                   FIELD (VmctlFlag, why, TEXT, REQUIRED))

VMCTL_DEFINE_TYPE (
    VmctlChange, vmctl_change, FIELD (VmctlChange, path, BYTES, REQUIRED),
    FIELD (VmctlChange, change, ENUM, REQUIRED, .names = vmctl_change_kinds),
    FIELD (VmctlChange, type, ENUM, REQUIRED, .names = vmctl_file_types),
    FIELD (VmctlChange, target, BYTES, OPTIONAL), FIELD (VmctlChange, traits, STRV, OPTIONAL),
    FIELD (VmctlChange, flags, LIST, REQUIRED, .type = &vmctl_flag_type),
    FIELD (VmctlChange, routine, TEXT, OPTIONAL, .marks = VMCTL_UNMASKED),
    FIELD (VmctlChange, patch, BYTES, OPTIONAL), FIELD (VmctlChange, from, BYTES, OPTIONAL),
    FIELD (VmctlChange, modified, BOOL, OPTIONAL),
    FIELD (VmctlChange, also_by_host, BOOL, OPTIONAL),
    FIELD (VmctlChange, mode, TEXT, OPTIONAL, .marks = VMCTL_UNMASKED),
    FIELD (VmctlChange, owner, TEXT, OPTIONAL, .marks = VMCTL_UNMASKED),
    FIELD (VmctlChange, size, MAYBE_INT, OPTIONAL),
    FIELD (VmctlChange, what, STRV, OPTIONAL, .marks = VMCTL_UNMASKED),
    FIELD (VmctlChange, attributes, STRV, OPTIONAL),
    FIELD (VmctlChange, old_type, ENUM, OPTIONAL, .names = vmctl_file_types),
    FIELD (VmctlChange, old_mode, TEXT, OPTIONAL), FIELD (VmctlChange, old_owner, TEXT, OPTIONAL),
    FIELD (VmctlChange, old_target, BYTES, OPTIONAL), FIELD (VmctlChange, problem, BYTES, OPTIONAL))

VMCTL_DEFINE_TYPE (VmctlRefMove, vmctl_ref_move, FIELD (VmctlRefMove, name, BYTES, REQUIRED),
                   FIELD (VmctlRefMove, old, BYTES, NULLABLE),
                   FIELD (VmctlRefMove, new, BYTES, NULLABLE),
                   FIELD (VmctlRefMove, old_target, BYTES, OPTIONAL),
                   FIELD (VmctlRefMove, new_target, BYTES, OPTIONAL),
                   FIELD (VmctlRefMove, repository, BYTES, OPTIONAL))

VMCTL_DEFINE_TYPE (VmctlPackage, vmctl_package, FIELD (VmctlPackage, manager, BYTES, REQUIRED),
                   FIELD (VmctlPackage, name, BYTES, REQUIRED),
                   FIELD (VmctlPackage, version, BYTES, OPTIONAL),
                   FIELD (VmctlPackage, old_version, BYTES, OPTIONAL),
                   FIELD (VmctlPackage, change, ENUM, REQUIRED, .names = vmctl_package_changes))

VMCTL_DEFINE_TYPE (VmctlDiskSummary, vmctl_disk_summary,
                   FIELD (VmctlDiskSummary, unowned_blocks, MAYBE_INT, NULLABLE),
                   FIELD (VmctlDiskSummary, changes, INT, REQUIRED),
                   FIELD (VmctlDiskSummary, omitted, INT, REQUIRED),
                   FIELD (VmctlDiskSummary, engine, ENUM, REQUIRED, .names = vmctl_engines),
                   FIELD (VmctlDiskSummary, fallback_reason, TEXT, NULLABLE),
                   FIELD (VmctlDiskSummary, notes, STRV, REQUIRED))

VMCTL_DEFINE_TYPE (VmctlDiff, vmctl_diff,
                   FIELD (VmctlDiff, project, LIST, REQUIRED, .type = &vmctl_change_type),
                   FIELD (VmctlDiff, refs, LIST, REQUIRED, .type = &vmctl_ref_move_type),
                   FIELD (VmctlDiff, disk, LIST, NULLABLE, .type = &vmctl_change_type),
                   FIELD (VmctlDiff, index_entries, MAYBE_INT, OPTIONAL),
                   FIELD (VmctlDiff, packages, LIST, IF_SET, .type = &vmctl_package_type),
                   FIELD (VmctlDiff, disk_summary, STRUCT, IF_SET,
                          .type = &vmctl_disk_summary_type),
                   FIELD (VmctlDiff, flags, LIST, IF_SET, .type = &vmctl_flag_type))

VMCTL_DEFINE_TYPE (VmctlPathOutcome, vmctl_path_outcome,
                   FIELD (VmctlPathOutcome, path, BYTES, REQUIRED),
                   FIELD (VmctlPathOutcome, action, ENUM, OPTIONAL, .names = vmctl_file_actions),
                   FIELD (VmctlPathOutcome, conflict, ENUM, OPTIONAL, .names = conflicts),
                   FIELD (VmctlPathOutcome, why, BYTES, OPTIONAL),
                   FIELD (VmctlPathOutcome, ref, BYTES, OPTIONAL),
                   FIELD (VmctlPathOutcome, git, BOOL, OPTIONAL))

VMCTL_DEFINE_TYPE (VmctlTip, vmctl_tip, FIELD (VmctlTip, name, BYTES, REQUIRED),
                   FIELD (VmctlTip, commit, BYTES, REQUIRED),
                   FIELD (VmctlTip, repository, BYTES, OPTIONAL))

VMCTL_DEFINE_TYPE (
    VmctlRestoreResult, vmctl_restore_result,
    FIELD (VmctlRestoreResult, changed, LIST, REQUIRED, .type = &vmctl_path_outcome_type),
    FIELD (VmctlRestoreResult, conflicts, LIST, REQUIRED, .type = &vmctl_path_outcome_type),
    FIELD (VmctlRestoreResult, kept, LIST, REQUIRED, .type = &vmctl_path_outcome_type),
    FIELD (VmctlRestoreResult, refs, LIST, REQUIRED, .type = &vmctl_ref_move_type),
    FIELD (VmctlRestoreResult, branches, LIST, REQUIRED, .type = &vmctl_tip_type),
    FIELD (VmctlRestoreResult, dropped, LIST, REQUIRED, .type = &vmctl_tip_type),
    FIELD (VmctlRestoreResult, earlier, TEXT, NULLABLE),
    FIELD (VmctlRestoreResult, name, BYTES, NULLABLE),
    FIELD (VmctlRestoreResult, started, TEXT, NULLABLE),
    FIELD (VmctlRestoreResult, session, TEXT, REQUIRED),
    FIELD (VmctlRestoreResult, project, BYTES, REQUIRED),
    FIELD (VmctlRestoreResult, dry_run, BOOL, REQUIRED))

VMCTL_DEFINE_TYPE (VmctlSavedVersion, vmctl_saved_version,
                   FIELD (VmctlSavedVersion, path, BYTES, REQUIRED),
                   FIELD (VmctlSavedVersion, number, INT, REQUIRED),
                   FIELD (VmctlSavedVersion, size, INT, REQUIRED),
                   FIELD (VmctlSavedVersion, time, TEXT, NULLABLE),
                   FIELD (VmctlSavedVersion, replaced_by, ENUM, REQUIRED, .names = vmctl_verbs),
                   FIELD (VmctlSavedVersion, file, BYTES, OPTIONAL))

VMCTL_DEFINE_TYPE (VmctlVersionList, vmctl_version_list,
                   FIELD (VmctlVersionList, session, TEXT, REQUIRED),
                   FIELD (VmctlVersionList, versions, LIST, REQUIRED,
                          .type = &vmctl_saved_version_type))

VmctlLevel
vmctl_change_level (const VmctlChange *change)
{
  return change->flags->len > 0 ? ((VmctlFlag *) change->flags->pdata[0])->level : VMCTL_LEVEL_NONE;
}
