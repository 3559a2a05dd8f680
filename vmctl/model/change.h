/* What a session changed, in its project or on its disk, and the results of the calls that list
 * those changes, take them out and put them in. */
#pragma once
/* clang-format off */

#include "model/finding.h"

VMCTL_ENUM (VmctlChangeKind, vmctl_change_kinds,
  (VMCTL_CHANGE_ADDED, "added")
  (VMCTL_CHANGE_MODIFIED, "modified")
  (VMCTL_CHANGE_DELETED, "deleted")
  (VMCTL_CHANGE_RENAMED, "renamed"))

VMCTL_ENUM (VmctlFileType, vmctl_file_types,
  (VMCTL_FILE_NONE, "")
  (VMCTL_FILE_REGULAR, "file")
  (VMCTL_FILE_FOLDER, "folder")
  (VMCTL_FILE_LINK, "link")
  /* In a project, any other type. The types below are for the disk. */
  (VMCTL_FILE_SPECIAL, "special")
  (VMCTL_FILE_DEVICE, "device")
  (VMCTL_FILE_PIPE, "pipe")
  (VMCTL_FILE_SOCKET, "socket")
  (VMCTL_FILE_UNKNOWN, "unknown"))

VMCTL_ENUM (VmctlPackageChange, vmctl_package_changes,
  (VMCTL_PACKAGE_INSTALLED, "installed")
  (VMCTL_PACKAGE_CHANGED, "changed")
  (VMCTL_PACKAGE_REMOVED, "removed")
  /* These two are only in a lockfile. */
  (VMCTL_PACKAGE_ADDED, "added")
  (VMCTL_PACKAGE_ELSEWHERE, "elsewhere")) /* It is fetched from a place that is not the usual. */

VMCTL_STRUCT (VmctlPackage, vmctl_package,
  (const char *, manager, BYTES, REQUIRED)
  (const char *, name, BYTES, REQUIRED)
  (const char *, version, BYTES, OPTIONAL)
  (const char *, old_version, BYTES, OPTIONAL)
  (VmctlPackageChange, change, ENUM (vmctl_package_changes), REQUIRED)
  (const char *, source, BYTES, OPTIONAL)) /* Where it is fetched from, if that is elsewhere. */

/* Begins the name of a file in the agent's memory. No real path has two slashes in a row. */
#define VMCTL_MEMORY_PREFIX "memory://"

/* A changed file. A member that doesn't apply is unset. */
VMCTL_STRUCT (VmctlChange, vmctl_change,
  (const char *, path, BYTES, REQUIRED)
  (VmctlChangeKind, change, ENUM (vmctl_change_kinds), REQUIRED)
  (VmctlFileType, type, ENUM (vmctl_file_types), REQUIRED)
  (const char *, target, BYTES, OPTIONAL) /* Of a link. */
  /* What the rules of evidence/risk.h go by. Flagging removes them. */
  (GStrv, traits, STRV, OPTIONAL)
  (GPtrArray *, flags, LIST (vmctl_flag), REQUIRED) /* Highest first. */
  /* The rule by which a change with no flag is not worth showing. */
  (const char *, routine, TEXT, OPTIONAL, UNMASKED)
  /* The folder or the package whose one line stands for the change. Flagging a change unfolds it. */
  (const char *, fold, BYTES, OPTIONAL)
  (const char *, package, BYTES, OPTIONAL) /* The installed package that the file is part of. */
  /* What brought the change about, as "the package nginx". Its changes are one finding. */
  (const char *, cause, BYTES, OPTIONAL)
  (const char *, patch, BYTES, OPTIONAL)
  (VmctlMaybe, insertions, MAYBE_INT, OPTIONAL) /* These two count the lines of a patch of text. */
  (VmctlMaybe, deletions, MAYBE_INT, OPTIONAL)

  /* Only in a project. */
  (GPtrArray *, packages, LIST (vmctl_package), IF_SET) /* What differs in a lockfile. */
  (gboolean, committed, BOOL, OPTIONAL) /* The checked-out commit has the file as it was left. */
  (gboolean, ignored, BOOL, OPTIONAL) /* By git. */
  (const char *, from, BYTES, OPTIONAL) /* The old path of a renamed file. */
  (gboolean, modified, BOOL, OPTIONAL) /* The file was changed as well as renamed. */
  (gboolean, also_by_host, BOOL, OPTIONAL)
  (gboolean, held, BOOL, OPTIONAL) /* The host lacks the change, and gets it only by an apply. */
  /* It is held and not routine, and was never applied, declined or passed on to a resume. */
  (gboolean, waiting, BOOL, OPTIONAL)
  (const char *, digest, TEXT, OPTIONAL, UNMASKED) /* Names this version of a held change. */
  (GStrv, carried_by, STRV, OPTIONAL) /* "index" and the refs that have the guest's version. */
  (gboolean, only_in_git, BOOL, OPTIONAL) /* The guest left the working file as it was. */
  (gboolean, memory, BOOL, OPTIONAL) /* The file is in the agent's memory for the project. */

  /* Only on the disk. */
  (gboolean, kept, BOOL, OPTIONAL) /* The file was carried on to later sessions. */
  (const char *, mode, TEXT, OPTIONAL, UNMASKED) /* As "0644". */
  (const char *, owner, TEXT, OPTIONAL, UNMASKED) /* As "UID:GID". */
  (VmctlMaybe, size, MAYBE_INT, OPTIONAL)
  /* Which of type, target, content, mode, owner and attributes differ. */
  (GStrv, what, STRV, OPTIONAL, UNMASKED)
  (GStrv, attributes, STRV, OPTIONAL) /* The names of the extended attributes that differ. */
  (VmctlFileType, old_type, ENUM (vmctl_file_types), OPTIONAL)
  (const char *, old_mode, TEXT, OPTIONAL)
  (const char *, old_owner, TEXT, OPTIONAL)
  (const char *, old_target, BYTES, OPTIONAL)
  (const char *, problem, BYTES, OPTIONAL)) /* Why the file could not be read. */

VMCTL_STRUCT (VmctlRefTargets, vmctl_ref_targets,
  (const char *, old, BYTES, NULLABLE, .key = "old_target")
  (const char *, new, BYTES, NULLABLE, .key = "new_target"))

/* A git ref that a session or an undo moved. */
VMCTL_STRUCT (VmctlRefMove, vmctl_ref_move,
  (const char *, name, BYTES, REQUIRED)
  (const char *, old, BYTES, NULLABLE) /* The two ids; NULL where the ref led to no commit. */
  (const char *, new, BYTES, NULLABLE)
  (VmctlRefTargets, targets, INLINE (vmctl_ref_targets), OPTIONAL) /* For a symbolic ref. */
  (const char *, repository, BYTES, OPTIONAL)) /* NULL for the one that git uses in the project. */

/* A commit that a session made. */
VMCTL_STRUCT (VmctlCommit, vmctl_commit,
  (const char *, id, TEXT, REQUIRED, UNMASKED)
  (const char *, subject, BYTES, REQUIRED)
  (GStrv, refs, STRV, REQUIRED) /* The full names of those that reached it at the end. */
  (GPtrArray *, changes, LIST (vmctl_change), REQUIRED)
  (const char *, author, BYTES, OPTIONAL)
  (const char *, time, TEXT, OPTIONAL, UNMASKED)
  /* Unless 0, the entry stands for this many fetched commits that end at the id. */
  (gint64, fetched, INT, OPTIONAL)
  (const char *, repository, BYTES, OPTIONAL)) /* As in VmctlRefMove. */

VMCTL_ENUM (VmctlEngine, vmctl_engines,
  (VMCTL_ENGINE_AUTO, "auto")
  (VMCTL_ENGINE_EXT4, "ext4")
  (VMCTL_ENGINE_GUESTFS, "guestfs"))

VMCTL_STRUCT (VmctlDiskSummary, vmctl_disk_summary,
  (VmctlMaybe, unowned_blocks, MAYBE_INT, NULLABLE)
  (gint64, changes, INT, REQUIRED)
  (gint64, omitted, INT, REQUIRED) /* How many of the changes are only counted, and not listed. */
  (VmctlEngine, engine, ENUM (vmctl_engines), REQUIRED)
  /* Why the ext4 engine could not read the disk. */
  (const char *, fallback_reason, TEXT, NULLABLE)
  (GStrv, notes, STRV, REQUIRED))

/* The result of a diff. */
VMCTL_STRUCT (VmctlDiff, vmctl_diff,
  (const char *, session, TEXT, OPTIONAL, UNMASKED) /* The id. */
  (const char *, project_folder, BYTES, OPTIONAL, UNMASKED)
  (VmctlSessionVerdict, verdict, INLINE (vmctl_verdict), REQUIRED) /* On the parts that were asked for. */
  (GPtrArray *, commits, LIST (vmctl_commit), REQUIRED) /* Newest first. */
  (GPtrArray *, project, LIST (vmctl_change), REQUIRED)
  (GPtrArray *, refs, LIST (vmctl_ref_move), REQUIRED)
  (GPtrArray *, disk, LIST (vmctl_change), NULLABLE) /* NULL while the session runs. */
  (VmctlMaybe, index_entries, MAYBE_INT, OPTIONAL) /* Set if the project was read. */
  (GStrv, taken_back, STRV, OPTIONAL) /* The first paths at which the guest undid a held change. */
  /* Set if the disk was read. */
  (GPtrArray *, packages, LIST (vmctl_package), IF_SET)
  (VmctlDiskSummary *, disk_summary, STRUCT (vmctl_disk_summary), IF_SET)
  (GPtrArray *, flags, LIST (vmctl_flag), IF_SET)) /* From the log. */

VMCTL_ENUM (VmctlVerb, vmctl_verbs,
  (VMCTL_VERB_UNDO, "undo")
  (VMCTL_VERB_REDO, "redo")
  (VMCTL_VERB_APPLY, "apply"))

VMCTL_ENUM (VmctlFileAction, vmctl_file_actions,
  (VMCTL_FILE_ACTION_NONE, "")
  (VMCTL_FILE_ACTION_CREATE, "create")
  (VMCTL_FILE_ACTION_REPLACE, "replace")
  (VMCTL_FILE_ACTION_REMOVE, "remove"))

/* Why an undo, a redo or an apply leaves a path or a ref alone. project/conflicts.c has a
 * sentence for each. */
VMCTL_ENUM (VmctlConflict, vmctl_conflicts,
  (VMCTL_CONFLICT_NONE, "")
  (VMCTL_CONFLICT_CHANGED, "changed")
  (VMCTL_CONFLICT_LATER, "later")
  (VMCTL_CONFLICT_HIDDEN, "hidden")
  (VMCTL_CONFLICT_NOT_KEPT, "not-kept")
  (VMCTL_CONFLICT_DAMAGED, "damaged")
  (VMCTL_CONFLICT_NOT_SAVED, "not-saved")
  (VMCTL_CONFLICT_NOT_WRITTEN, "not-written")
  (VMCTL_CONFLICT_NOT_EMPTY, "not-empty")
  (VMCTL_CONFLICT_NO_FOLDER, "no-folder")
  (VMCTL_CONFLICT_RENAMED, "renamed")
  (VMCTL_CONFLICT_REPOSITORY, "repository")
  (VMCTL_CONFLICT_LOCKED, "locked")
  (VMCTL_CONFLICT_MOVED, "moved")
  (VMCTL_CONFLICT_COMMITTED, "committed")
  (VMCTL_CONFLICT_CHECKED_OUT, "checked-out")
  (VMCTL_CONFLICT_CLASH, "clash")
  (VMCTL_CONFLICT_NO_OBJECTS, "no-objects")
  (VMCTL_CONFLICT_WRECKED, "wrecked")
  (VMCTL_CONFLICT_UNREADABLE, "unreadable")
  (VMCTL_CONFLICT_OUTDATED, "outdated")
  (VMCTL_CONFLICT_REFUSED, "refused")
  (VMCTL_CONFLICT_UNSEEN, "unseen"))

/* What an undo, a redo or an apply did to one path, or why it did nothing. */
VMCTL_STRUCT (VmctlPathOutcome, vmctl_path_outcome,
  (const char *, path, BYTES, REQUIRED)
  (VmctlFileAction, action, ENUM (vmctl_file_actions), OPTIONAL)
  (VmctlConflict, conflict, ENUM (vmctl_conflicts), OPTIONAL)
  (const char *, why, BYTES, OPTIONAL) /* The conflict as a sentence. */
  (const char *, ref, BYTES, OPTIONAL) /* The ref that has the conflict. */
  (gboolean, held, BOOL, OPTIONAL) /* The change is one that was held. */
  (gboolean, git, BOOL, OPTIONAL)) /* The path is one of git's own files. */

/* A commit that got a new branch, or that no ref reaches any more. */
VMCTL_STRUCT (VmctlTip, vmctl_tip,
  (const char *, name, BYTES, REQUIRED)
  (const char *, commit, BYTES, REQUIRED)
  (const char *, repository, BYTES, OPTIONAL)) /* As in VmctlRefMove. */

/* The result of an undo, a redo or an apply. */
VMCTL_STRUCT (VmctlRestoreResult, vmctl_restore_result,
  (GPtrArray *, changed, LIST (vmctl_path_outcome), REQUIRED)
  (GPtrArray *, conflicts, LIST (vmctl_path_outcome), REQUIRED)
  /* The paths that go back to an edit of the user's, and not to the start. */
  (GPtrArray *, kept, LIST (vmctl_path_outcome), REQUIRED)
  (GPtrArray *, refs, LIST (vmctl_ref_move), REQUIRED)
  (GPtrArray *, branches, LIST (vmctl_tip), REQUIRED)
  (GPtrArray *, dropped, LIST (vmctl_tip), REQUIRED)
  /* The id of the session that this one resumed, if the user may mean that. */
  (const char *, earlier, TEXT, NULLABLE)
  (const char *, name, BYTES, NULLABLE)
  (const char *, started, TEXT, NULLABLE)
  (const char *, session, TEXT, REQUIRED)
  (const char *, project, BYTES, REQUIRED)
  (gboolean, only_held, BOOL, OPTIONAL) /* An apply of a session that was no review. */
  (gboolean, running, BOOL, OPTIONAL)
  (gboolean, dry_run, BOOL, REQUIRED))

/* A version of a file that an undo, a redo or an apply replaced. */
VMCTL_STRUCT (VmctlSavedVersion, vmctl_saved_version,
  (const char *, path, BYTES, REQUIRED)
  (gint64, number, INT, REQUIRED) /* Of the run that replaced the file. */
  (gint64, size, INT, REQUIRED)
  (const char *, time, TEXT, NULLABLE)
  (VmctlVerb, replaced_by, ENUM (vmctl_verbs), REQUIRED)
  /* Where the version was written, below the folder that the user named. */
  (const char *, file, BYTES, OPTIONAL))

VMCTL_STRUCT (VmctlVersionList, vmctl_version_list,
  (const char *, session, TEXT, REQUIRED)
  (GPtrArray *, versions, LIST (vmctl_saved_version), REQUIRED))

/* How many commits the session made itself. */
static inline guint
vmctl_diff_count_commits (const VmctlDiff *diff)
{
  guint count = 0;

  for (guint i = 0; i < diff->commits->len; i++)
    count += ((VmctlCommit *) diff->commits->pdata[i])->fetched == 0;
  return count;
}

/* The highest level among the flags of @change. */
static inline VmctlLevel
vmctl_change_level (const VmctlChange *change)
{
  return change->flags->len > 0 ? ((VmctlFlag *) change->flags->pdata[0])->level : VMCTL_LEVEL_NONE;
}
