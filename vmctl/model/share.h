/* What a session shares with its guest and how, and what the view reports of the guest's use. */
#pragma once
/* clang-format off */

#include "model/refusal.h"
#include "model/spec.h"

/* One shared folder. */
VMCTL_STRUCT (VmctlArea, vmctl_area,
  /* At the top of the view: "project", "repository", "memory" or "mount-N". */
  (const char *, name, TEXT, REQUIRED)
  (const char *, host, BYTES, REQUIRED)
  (const char *, guest, BYTES, REQUIRED)
  /* Tells the folder from a later one at the same path. "" for the memory. */
  (const char *, identity, TEXT, REQUIRED))

/* A credential file that a guest wrote, such as its own Terraform state, and that later guests may
 * therefore see. It is known by size and digest, so any edit of the user's hides it. */
VMCTL_STRUCT (VmctlOwnFile, vmctl_own_file,
  (gint64, size, INT, REQUIRED)
  (const char *, digest, TEXT, REQUIRED))

/* The own files of one session, as its folder keeps them. */
VMCTL_STRUCT (VmctlOwnFiles, vmctl_own_files,
  (const char *, project, BYTES, REQUIRED)
  (GPtrArray *, files, LIST (vmctl_own_file), REQUIRED))

/* Content at a held path that a guest has put into git, and that the host's file doesn't have. */
VMCTL_STRUCT (VmctlCarried, vmctl_carried,
  (const char *, repository, BYTES, REQUIRED) /* The host's path of the repository's own folder. */
  (const char *, path, BYTES, REQUIRED) /* The view's. */
  /* The object's. It is "" where not all of the repository was read, so it may carry anything. */
  (const char *, id, TEXT, REQUIRED)
  (const char *, by, BYTES, REQUIRED) /* "index", or the name of a ref. */
  (gboolean, is_link, BOOL, OPTIONAL)
  (gboolean, is_new, BOOL, OPTIONAL) /* The host has no file at the path. */
  (gboolean, is_held_version, BOOL, OPTIONAL)) /* An apply of the path writes this content. */

VMCTL_STRUCT (VmctlCarriedList, vmctl_carried_list,
  (GPtrArray *, files, LIST (vmctl_carried), REQUIRED))

/* The commits of a repository's branches, before a guest first changed it. */
VMCTL_STRUCT (VmctlBranchTips, vmctl_branch_tips,
  (const char *, repository, BYTES, REQUIRED) /* As in VmctlCarried. */
  (GStrv, commits, STRV, REQUIRED))

/* What only the view knows about a session's repositories. */
VMCTL_STRUCT (VmctlGitNotes, vmctl_git_notes,
  (GPtrArray *, branches, LIST (vmctl_branch_tips), REQUIRED)
  /* Folded paths at and below which all is held, since a configuration or a link names them. */
  (GStrv, guarded, STRV, REQUIRED))

/* The lists of share/project.yaml, which explains each. */
VMCTL_STRUCT (VmctlFileRules, vmctl_file_rules,
  (GStrv, secrets, STRV, REQUIRED)
  (GStrv, keys, STRV, REQUIRED)
  (GStrv, credentials, STRV, ADDED)
  (GStrv, credential_folders, STRV, ADDED, .key = "credential-folders")
  (GStrv, key_formats, STRV, ADDED, .key = "key-formats")
  (GStrv, mixed, STRV, ADDED)
  (GStrv, fixtures, STRV, ADDED)
  (GStrv, dependencies, STRV, ADDED)
  (GStrv, toolchain_marks, STRV, ADDED, .key = "toolchain-marks")
  (GStrv, not_secrets, STRV, REQUIRED, .key = "not-secrets")
  (GStrv, git_writable, STRV, REQUIRED, .key = "git-writable")
  (GStrv, git_protected, STRV, REQUIRED, .key = "git-protected")
  (GStrv, git_obeyed, STRV, ADDED, .key = "git-obeyed")
  (GStrv, git_inert, STRV, ADDED, .key = "git-inert")
  (GStrv, git_settings, STRV, ADDED, .key = "git-settings")
  (GStrv, git_hooks, STRV, REQUIRED, .key = "git-hooks"))

/* What a `high` rule of share/risks/project.yaml covers, and so what is held. */
VMCTL_STRUCT (VmctlHoldRule, vmctl_hold_rule,
  (GStrv, paths, STRV, REQUIRED)
  (GStrv, except, STRV, REQUIRED)
  (GStrv, traits, STRV, REQUIRED))

/* Why a change is held. Journals store the numbers, and the words are traits of the change. */
VMCTL_ENUM (VmctlHold, vmctl_holds,
  /* Its path is shared. It is held only if it goes with another, such as its folder or a hard link,
   * or if the host has changed the path meanwhile. */
  (VMCTL_HOLD_NONE, "")
  (VMCTL_HOLD_RULE, "held-by-rule")
  (VMCTL_HOLD_REQUEST, "held-by-request") /* By --hold. */
  (VMCTL_HOLD_LINKED, "held-through-link") /* A rule covers another path to the same file. */
  (VMCTL_HOLD_GIT, "held-for-git") /* The host's git would run or obey it. */
  (VMCTL_HOLD_GIT_CONFIG, "held-git-config")
  (VMCTL_HOLD_GIT_STATE, "held-git-state") /* Any other file that is not git's ordinary work. */
  (VMCTL_HOLD_NEW_REPOSITORY, "held-new-repository")
  (VMCTL_HOLD_TOKEN, "held-for-token"))

/* A share is worked out before the start, and kept in the session's folder. */
VMCTL_STRUCT (VmctlShare, vmctl_share,
  (VmctlShareMode, mode, ENUM (vmctl_share_modes), REQUIRED)
  (char *, project, BYTES, NULLABLE) /* NULL with VMCTL_SHARE_NONE. */
  /* Empty if there is nothing to share, not even a mount. */
  (GPtrArray *, areas, LIST (vmctl_area), REQUIRED, .key = "folders")
  /* The bytes by which the guest may grow the areas; 0 for no limit. */
  (gint64, quota, INT, REQUIRED)
  (GStrv, hide, STRV, REQUIRED)
  (GStrv, unhide, STRV, REQUIRED)
  (GStrv, hold, STRV, ADDED)
  (GStrv, unhold, STRV, ADDED)
  /* What the computer's mandate keeps those two from. */
  (GStrv, never_unhide, STRV, OPTIONAL)
  (GStrv, never_unhold, STRV, OPTIONAL)
  (GPtrArray *, hold_rules, LIST (vmctl_hold_rule), ADDED)
  /* The repository's packed-refs holds other tasks' branches, so the guest may not change it. */
  (gboolean, keeps_packed_refs, BOOL, OPTIONAL)
  (VmctlFileRules, rules, INLINE (vmctl_file_rules), REQUIRED)
  (GPtrArray *, own_files, LIST (vmctl_own_file), ADDED)
  (GPtrArray *, carried, LIST (vmctl_carried), ADDED) /* By earlier guests, and never applied. */
  /* Of the sessions that have not ended, and whose guests may have made any newer commit. */
  (GPtrArray *, others_tips, LIST (vmctl_branch_tips), ADDED)

  /* Folders of the project, relative to its top. */
  (GStrv, private, STRV, REQUIRED) /* The guest has these on its own disk. */
  (GStrv, cache, STRV, REQUIRED) /* The guest has these on the cache's disk. */
  (GStrv, bound, STRV, ADDED) /* As private, because they are bound to the host's toolchain. */
  (GStrv, mount_points, STRV, REQUIRED) /* All of the above, and those that a mount covers. */

  (char *, home, BYTES, REQUIRED)
  /* The value of core.hooksPath in the user's own git configuration, or NULL. */
  (char *, hooks_path, BYTES, NULLABLE)
  /* The user's own git configuration, ignores and attributes, which may lie in the project. */
  (GStrv, git_files, STRV, ADDED)
  (char *, excludes_file, BYTES, OPTIONAL) /* The one with the ignores; "" if it is missing. */
  /* Why the repository that .git names is not shared, or NULL. */
  (char *, unshared_repository, BYTES, NULLABLE)
  (GStrv, mirrors, STRV, ADDED) /* The HOST[:PORT] of each package mirror of the user's. */
  (char *, nonce, TEXT, REQUIRED) /* Goes into the names of temporary files. */
  /* Tests use the view with no VM, and their programs map files. */
  (gboolean, mappable, BOOL, OPTIONAL)

  /* Set when the share is stored. */
  (char *, kept_in, TEXT, OPTIONAL) /* The identity of the session's folder. */
  /* 0 for format 1, which has no manifest and may lack its files. */
  (int, journal_format, INT, OPTIONAL)
  (int, format, INT, OPTIONAL)
  (char *, check, TEXT, OPTIONAL)) /* NULL in a share of 0.1.0. */

VMCTL_ENUM (VmctlViewReportKind, vmctl_report_kinds,
  (VMCTL_VIEW_NONE, "")
  (VMCTL_VIEW_READ, "read")
  (VMCTL_VIEW_CHANGED, "changed")
  (VMCTL_VIEW_HELD, "held")
  (VMCTL_VIEW_TAKEN_BACK, "taken back") /* The guest has undone a change that was held. */
  (VMCTL_VIEW_APPLIED, "applied") /* The user has applied a held change. */
  (VMCTL_VIEW_REFUSED, "refused")
  (VMCTL_VIEW_SAVED, "saved") /* The host has changed the file. */
  (VMCTL_VIEW_LOCKED, "locked") /* The guest waits for a file that the host has locked. */
  (VMCTL_VIEW_OTHER_USER, "other user") /* Of the guest; it has made or been given a file. */
  (VMCTL_VIEW_CROWDED, "crowded")) /* The guest should forget the files that it doesn't use. */

VMCTL_STRUCT (VmctlViewReport, vmctl_view_report,
  (VmctlViewReportKind, kind, ENUM (vmctl_report_kinds), REQUIRED)
  /* A path of the view. For a kind that has paths, "" says that further reports are left out. */
  (const char *, path, BYTES, REQUIRED)
  (VmctlRefusal, refusal, ENUM (vmctl_refusals), OPTIONAL)
  (gboolean, routine, BOOL, OPTIONAL)) /* What was taken back was a step in a tool's usual work. */
