/* What the rules make of a session: flags, the findings that they add up to, and the verdict. */
#pragma once
/* clang-format off */

#include "model/type.h"

/* How much a finding should worry the user. Higher is worse. */
VMCTL_ENUM (VmctlLevel, vmctl_levels,
  (VMCTL_LEVEL_NONE, "")
  (VMCTL_LEVEL_LOW, "low")
  (VMCTL_LEVEL_MEDIUM, "medium")
  (VMCTL_LEVEL_HIGH, "high"))

VMCTL_STRUCT (VmctlFlag, vmctl_flag,
  (const char *, rule, TEXT, REQUIRED)
  (VmctlLevel, level, ENUM (vmctl_levels), REQUIRED)
  (const char *, why, TEXT, REQUIRED)
  (const char *, technique, TEXT, OPTIONAL) /* Its id in MITRE ATT&CK, as "T1053.003". */
  (const char *, path, BYTES, OPTIONAL)) /* In a flag from the log, the project's file that it is about. */

/* A trait that a rules file defines by regular expressions; see evidence/content.h. */
VMCTL_STRUCT (VmctlContentTrait, vmctl_content_trait,
  (const char *, name, TEXT, REQUIRED)
  (GStrv, adds, STRV, OPTIONAL)
  (GStrv, adds_only, STRV, OPTIONAL)
  (GStrv, holds, STRV, OPTIONAL)
  /* In a project, it is looked for only at these paths, and in no file with one of these traits. */
  (GStrv, paths, STRV, OPTIONAL)
  (GStrv, unless, STRV, OPTIONAL))

/* Where a finding is. Within a level, findings come in this order: what reaches the host or outlives
 * the session first. */
VMCTL_ENUM (VmctlReach, vmctl_reaches,
  (VMCTL_REACH_PROJECT, "project")
  (VMCTL_REACH_COMMIT, "commit")
  (VMCTL_REACH_KEPT, "kept") /* On the disk, and carried on to later sessions. */
  (VMCTL_REACH_HELD, "held")
  (VMCTL_REACH_LOG, "log")
  (VMCTL_REACH_DISK, "disk"))

VMCTL_STRUCT (VmctlPlace, vmctl_place,
  (VmctlReach, reach, ENUM (vmctl_reaches), REQUIRED)
  (const char *, path, BYTES, REQUIRED)
  (const char *, commit, TEXT, OPTIONAL, UNMASKED))

/* One cause, however many changes it has. */
VMCTL_STRUCT (VmctlFinding, vmctl_finding,
  (VmctlFlag, flag, INLINE (vmctl_flag), REQUIRED) /* The highest. */
  (VmctlReach, reach, ENUM (vmctl_reaches), REQUIRED) /* The first among its places. */
  (const char *, cause, BYTES, OPTIONAL) /* As in VmctlChange. */
  (GPtrArray *, also, LIST (vmctl_flag), OPTIONAL) /* The further flags of its changes. */
  (gint64, count, INT, REQUIRED) /* Of its places, of which only the first are listed. */
  (GPtrArray *, places, LIST (vmctl_place), REQUIRED))

/* Each of its texts is a sentence. */
VMCTL_STRUCT (VmctlSessionVerdict, vmctl_verdict,
  (VmctlLevel, level, ENUM (vmctl_levels), NULLABLE) /* The highest among the findings. */
  (GPtrArray *, findings, LIST (vmctl_finding), REQUIRED) /* The most pressing first. */
  (GStrv, loosened, STRV, REQUIRED) /* The protections that the session ran without. */
  (GStrv, changed_rules, STRV, REQUIRED) /* How the rules differ from vmctl's own. */
  (GStrv, unexamined, STRV, REQUIRED) /* What no rule has seen, and why. */
  (gboolean, unreadable, BOOL, OPTIONAL)) /* Among that is the whole project, or the whole disk. */

/* A verdict as it is kept in its session's folder; see history/findings.h. */
VMCTL_STRUCT (VmctlKeptVerdict, vmctl_kept_verdict,
  (VmctlSessionVerdict *, verdict, STRUCT (vmctl_verdict), REQUIRED)
  (const char *, version, TEXT, REQUIRED) /* Of the vmctl that made it. */
  (const char *, rules, TEXT, REQUIRED) /* The digest of the rules that made it. */
  (gboolean, disk_waits, BOOL, REQUIRED) /* Nobody has tried to examine the disk. */
  (GStrv, hosts, STRV, REQUIRED)
  (gint64, files_size, INT, REQUIRED)) /* Of the list of changed files beside it. */
