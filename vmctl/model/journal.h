/* What the library asks of vmctl-journal, and what that prints in reply. */
#pragma once
/* clang-format off */

#include "model/change.h"
#include "model/mask.h"
#include "model/share.h"

/* A session that began after the one that is restored, and whose changes may still stand. */
VMCTL_STRUCT (VmctlLaterSession, vmctl_later_session,
  (const char *, name, BYTES, REQUIRED) /* As a conflict's sentence shows it. */
  (const char *, project, BYTES, REQUIRED)
  (const char *, dir, BYTES, REQUIRED)
  (gboolean, has_same_memory, BOOL, OPTIONAL))

/* An undo, a redo or an apply. */
VMCTL_STRUCT (VmctlRestoreRequest, vmctl_restore_request,
  (VmctlVerb, verb, ENUM (vmctl_verbs), REQUIRED)
  (gboolean, force, BOOL, REQUIRED)
  (gboolean, dry_run, BOOL, REQUIRED)
  (gboolean, leaves_shared, BOOL, OPTIONAL) /* It is only for the changes that were held. */
  (GStrv, paths, STRV, REQUIRED) /* The view's. With none, it is for the whole session. */
  /* Unless NULL, an apply takes only the held changes that had these digests in a diff. */
  (GStrv, digests, STRV, IF_SET)
  (const char *, session, TEXT, REQUIRED) /* The id. */
  (gint64, started, INT, REQUIRED) /* In microseconds; 0 if that is not known. */
  (GPtrArray *, later, LIST (vmctl_later_session), REQUIRED)) /* Newest first. */

/* The answer of a running session's view to an apply. Paths are the view's, and a conflict's "why"
 * is only its detail. */
VMCTL_STRUCT (VmctlApplied, vmctl_applied,
  (GPtrArray *, outcomes, LIST (vmctl_path_outcome), REQUIRED))

VMCTL_ENUM (VmctlHeldFate, vmctl_held_fates,
  (VMCTL_HELD_WAITING, "waiting")
  (VMCTL_HELD_DECLINED, "declined")
  (VMCTL_HELD_APPLIED, "applied")
  (VMCTL_HELD_UNDONE, "undone")
  (VMCTL_HELD_INHERITED, "inherited")) /* A resume has taken it over. */

VMCTL_STRUCT (VmctlHeldNote, vmctl_held_note,
  (const char *, path, BYTES, REQUIRED)
  (VmctlHeldFate, fate, ENUM (vmctl_held_fates), REQUIRED)
  (char *, digest, TEXT, OPTIONAL)) /* Of the version that was declined. */

/* What has become of a session's held changes; see project/held-notes.h. */
VMCTL_STRUCT (VmctlHeldNotes, vmctl_held_notes,
  (gboolean, listed, BOOL, REQUIRED) /* Every change that waits has a note. */
  (GPtrArray *, notes, LIST (vmctl_held_note), REQUIRED))

/* A file that a commit changes. Paths are the view's. A side that has no file has mode 0.
 * With no file on either side, it stands for a repository whose files were not all compared. */
VMCTL_STRUCT (VmctlCommitFile, vmctl_commit_file,
  (const char *, path, BYTES, REQUIRED)
  (const char *, from, BYTES, OPTIONAL)
  (guint, old_mode, INT, OPTIONAL)
  (guint, mode, INT, OPTIONAL)
  (const char *, old_id, TEXT, OPTIONAL)
  (const char *, id, TEXT, OPTIONAL)
  (VmctlHold, hold, ENUM (vmctl_holds), OPTIONAL) /* Why a working file here would be held. */
  (gboolean, is_users, BOOL, OPTIONAL)) /* The user had this very content here before. */

/* The trait of such a change. */
#define VMCTL_TRAIT_USERS_VERSION "users-version"
/* The version is from a commit that the guest fetched or checked out, and did not make. */
#define VMCTL_TRAIT_BROUGHT "brought"
/* Git carries a version of the held file that no fetch accounts for. */
#define VMCTL_TRAIT_CARRIED_OWN "carried-own"

/* What a VmctlCommit is made from. */
VMCTL_STRUCT (VmctlStoredCommit, vmctl_stored_commit,
  (const char *, repository, BYTES, REQUIRED) /* The view's path of the repository's own folder. */
  (const char *, id, TEXT, REQUIRED)
  (const char *, subject, BYTES, REQUIRED)
  (GStrv, refs, STRV, REQUIRED)
  (const char *, author, BYTES, OPTIONAL)
  (const char *, time, TEXT, OPTIONAL)
  (gint64, order, INT, REQUIRED) /* Greater for one that the guest wrote later. */
  (GPtrArray *, files, LIST (vmctl_commit_file), REQUIRED)
  (gint64, fetched, INT, OPTIONAL)) /* As in VmctlCommit. */

/* A blob in the journal's pool. All but its id is as in a VmctlState. */
VMCTL_STRUCT (VmctlKeptBlob, vmctl_kept_blob,
  (const char *, id, TEXT, REQUIRED)
  (gint64, size, INT, REQUIRED)
  (gint64, place, INT, REQUIRED)
  (const char *, digest, TEXT, REQUIRED)) /* In base 64. */

VMCTL_STRUCT (VmctlIgnoredFiles, vmctl_ignored_files,
  (const char *, fold, BYTES, REQUIRED) /* The view's path of the folder that stands for them. */
  (GStrv, keys, STRV, REQUIRED) /* Their paths, as the journal has them. */
  (gboolean, is_new, BOOL, OPTIONAL)) /* Only by rules that the guest wrote. */

/* What git says of a session's work; see project/commits/commits.h. */
VMCTL_STRUCT (VmctlGitWork, vmctl_git_work,
  (GPtrArray *, commits, LIST (vmctl_stored_commit), REQUIRED) /* Newest first. */
  (GPtrArray *, fetched, LIST (vmctl_stored_commit), REQUIRED) /* One for each fetched tip. */
  (GPtrArray *, blobs, LIST (vmctl_kept_blob), REQUIRED)
  (GStrv, committed, STRV, REQUIRED) /* Paths, as the journal has them. */
  (GPtrArray *, ignored, LIST (vmctl_ignored_files), REQUIRED)
  (GStrv, unexamined, STRV, REQUIRED))

VMCTL_ENUM (VmctlJobKind, vmctl_job_kinds,
  (VMCTL_JOB_COPY, "copy") /* Makes a review's copy. */
  (VMCTL_JOB_INHERIT, "inherit") /* Gives a resume the held changes of its parent. */
  (VMCTL_JOB_PRESERVE, "preserve") /* Serves a live session's view, as project/preserver.h says. */
  (VMCTL_JOB_SEAL, "seal")
  (VMCTL_JOB_CHECK, "check")
  (VMCTL_JOB_DIFF, "diff")
  (VMCTL_JOB_RESTORE, "restore")
  (VMCTL_JOB_VERSIONS, "versions"))

VMCTL_STRUCT (VmctlJobRequest, vmctl_job_request,
  (VmctlJobKind, kind, TAG (vmctl_job_kinds), REQUIRED)
  (VmctlRestoreRequest, restore, INLINE (vmctl_restore_request), REQUIRED,
   .when = ON (VMCTL_JOB_RESTORE))
  /* The paths of the parent's held changes that a resume does not take. */
  (GStrv, left_out, STRV, REQUIRED, .when = ON (VMCTL_JOB_INHERIT))
  /* For a seal or a diff: when the session began, in microseconds, and the user's global ignores. */
  (gint64, started, INT, OPTIONAL, .key = "session_started")
  (const char *, excludes, BYTES, OPTIONAL)
  /* For a diff. */
  (gboolean, patches, BOOL, REQUIRED)
  (gboolean, only_held, BOOL, OPTIONAL)
  (gboolean, running, BOOL, REQUIRED)
  (GPtrArray *, traits, LIST (vmctl_content_trait), REQUIRED, .when = ON (VMCTL_JOB_DIFF))
  /* Finds new tokens. */
  (const VmctlMaskSpec *, mask, STRUCT (vmctl_mask_spec), REQUIRED, .when = ON (VMCTL_JOB_DIFF)))

VMCTL_STRUCT (VmctlJobSummary, vmctl_job_summary,
  (const char *, failure, BYTES, OPTIONAL) /* The message of a G_IO_ERROR with @code, or NULL. */
  (int, code, INT, REQUIRED)
  (GStrv, damaged, STRV, REQUIRED) /* The journal's files that were found missing or altered. */
  (gint64, copy_size, INT, REQUIRED) /* After a copy, in bytes. */
  /* After a diff: how many entries of git's indexes the guest changed. */
  (gint64, index_entries, INT, REQUIRED)
  (GStrv, unexamined, STRV, OPTIONAL) /* After a diff: as in VmctlVerdict. */
  (gboolean, changed, BOOL, REQUIRED) /* After a seal: the guest may have changed something. */
  (gboolean, holds, BOOL, REQUIRED) /* After a seal: some of that may be held. */
  (gboolean, whole, BOOL, REQUIRED)) /* After a seal: the journal holds all that the guest left. */

VMCTL_ENUM (VmctlLineKind, vmctl_line_kinds,
  (VMCTL_LINE_SUMMARY, "summary") /* Always the last line. */
  (VMCTL_LINE_OWN_FILE, "own")
  (VMCTL_LINE_CHANGE, "change")
  (VMCTL_LINE_REF, "ref")
  (VMCTL_LINE_COMMIT, "commit")
  (VMCTL_LINE_VERSION, "version")
  (VMCTL_LINE_RESTORED, "restored")
  (VMCTL_LINE_CONFLICT, "conflict")
  (VMCTL_LINE_KEPT, "kept")
  /* A held change is now where the job was to bring it, whether or not it was there before. */
  (VMCTL_LINE_ARRIVED, "arrived")
  (VMCTL_LINE_BRANCH, "branch")
  (VMCTL_LINE_DROPPED, "dropped"))
#define VMCTL_LINE_KINDS (G_N_ELEMENTS (vmctl_line_kinds) - 1)

/* A result can be far too large for a message, so it is printed as one of these on each line. Paths
 * are as users know them. */
VMCTL_STRUCT (VmctlJobLine, vmctl_job_line,
  (VmctlLineKind, kind, TAG (vmctl_line_kinds), REQUIRED)
  (VmctlJobSummary *, summary, STRUCT (vmctl_job_summary), REQUIRED,
   .when = ON (VMCTL_LINE_SUMMARY))
  (VmctlOwnFile *, own_file, STRUCT (vmctl_own_file), REQUIRED, .when = ON (VMCTL_LINE_OWN_FILE))
  (VmctlChange *, change, STRUCT (vmctl_change), REQUIRED, .when = ON (VMCTL_LINE_CHANGE))
  (VmctlRefMove *, ref, STRUCT (vmctl_ref_move), REQUIRED, .when = ON (VMCTL_LINE_REF))
  (VmctlCommit *, commit, STRUCT (vmctl_commit), REQUIRED, .when = ON (VMCTL_LINE_COMMIT))
  (VmctlSavedVersion *, version, STRUCT (vmctl_saved_version), REQUIRED,
   .when = ON (VMCTL_LINE_VERSION))
  (VmctlPathOutcome *, outcome, STRUCT (vmctl_path_outcome), REQUIRED,
   .when = ON (VMCTL_LINE_RESTORED) | ON (VMCTL_LINE_CONFLICT) | ON (VMCTL_LINE_KEPT)
           | ON (VMCTL_LINE_ARRIVED))
  (VmctlTip *, tip, STRUCT (vmctl_tip), REQUIRED,
   .when = ON (VMCTL_LINE_BRANCH) | ON (VMCTL_LINE_DROPPED)))

/* The one member of @line that its kind has. */
gpointer *vmctl_job_line_value (VmctlJobLine *line);

/* What a review's copy took on disk when it was made. */
VMCTL_STRUCT (VmctlCopySize, vmctl_copy_size,
  (gint64, bytes, INT, REQUIRED))
