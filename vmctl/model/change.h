/* What a session changed, in its project or on its disk, and the results of the calls that list
 * those changes, take them out and put them in. */
#pragma once

#include "model/type.h"

/* How much a finding should worry the user. Higher is worse. */
typedef enum
{
  VMCTL_LEVEL_NONE,
  VMCTL_LEVEL_LOW,
  VMCTL_LEVEL_MEDIUM,
  VMCTL_LEVEL_HIGH,
} VmctlLevel;

typedef struct
{
  const char *rule;
  VmctlLevel level;
  const char *why;
} VmctlFlag;

typedef enum
{
  VMCTL_CHANGE_ADDED,
  VMCTL_CHANGE_MODIFIED,
  VMCTL_CHANGE_DELETED,
  VMCTL_CHANGE_RENAMED,
} VmctlChangeKind;

typedef enum
{
  VMCTL_FILE_NONE,
  VMCTL_FILE_REGULAR,
  VMCTL_FILE_FOLDER,
  VMCTL_FILE_LINK,
  VMCTL_FILE_SPECIAL, /* In a project, any other type. The types below are for the disk. */
  VMCTL_FILE_DEVICE,
  VMCTL_FILE_PIPE,
  VMCTL_FILE_SOCKET,
  VMCTL_FILE_UNKNOWN,
} VmctlFileType;

/* A changed file. A member that doesn't apply is unset. */
typedef struct
{
  const char *path;
  VmctlChangeKind change;
  VmctlFileType type;
  const char *target;  /* Of a link. */
  GStrv traits;        /* What the rules of evidence/risk.h go by. Flagging removes them. */
  GPtrArray *flags;    /* VmctlFlags, highest first. */
  const char *routine; /* The rule by which a change with no flag is not worth showing. */
  const char *patch;

  /* Only in a project. */
  const char *from;  /* The old path of a renamed file. */
  gboolean modified; /* The file was changed as well as renamed. */
  gboolean also_by_host;

  /* Only on the disk. */
  const char *mode;  /* As "0644". */
  const char *owner; /* As "UID:GID". */
  VmctlMaybe size;
  GStrv what;       /* Which of type, target, content, mode, owner and attributes differ. */
  GStrv attributes; /* The names of the extended attributes that differ. */
  VmctlFileType old_type;
  const char *old_mode;
  const char *old_owner;
  const char *old_target;
  const char *problem; /* Why the file could not be read. */
} VmctlChange;

/* A git ref that a session or an undo moved. */
typedef struct
{
  const char *name;
  const char *old; /* The two ids; NULL where the ref led to no commit. */
  const char *new;
  const char *old_target; /* For a symbolic ref. */
  const char *new_target;
  const char *repository; /* NULL for the one that git uses in the project. */
} VmctlRefMove;

typedef enum
{
  VMCTL_PACKAGE_INSTALLED,
  VMCTL_PACKAGE_CHANGED,
  VMCTL_PACKAGE_REMOVED,
} VmctlPackageChange;

typedef struct
{
  const char *manager;
  const char *name;
  const char *version;
  const char *old_version;
  VmctlPackageChange change;
} VmctlPackage;

typedef enum
{
  VMCTL_ENGINE_AUTO,
  VMCTL_ENGINE_EXT4,
  VMCTL_ENGINE_GUESTFS,
} VmctlEngine;

typedef struct
{
  VmctlMaybe unowned_blocks;
  gint64 changes;
  gint64 omitted; /* How many of the changes are only counted, and not listed. */
  VmctlEngine engine;
  const char *fallback_reason; /* Why the ext4 engine could not read the disk. */
  GStrv notes;
} VmctlDiskSummary;

/* The result of a diff. */
typedef struct
{
  GPtrArray *project;       /* VmctlChanges. */
  GPtrArray *refs;          /* VmctlRefMoves. */
  GPtrArray *disk;          /* VmctlChanges; NULL while the session runs. */
  VmctlMaybe index_entries; /* Set if the project was read. */
  /* Set if the disk was read. */
  GPtrArray *packages;
  VmctlDiskSummary *disk_summary;
  GPtrArray *flags; /* VmctlFlags, from the log. */
} VmctlDiff;

typedef enum
{
  VMCTL_VERB_UNDO,
  VMCTL_VERB_REDO,
  VMCTL_VERB_APPLY,
} VmctlVerb;

typedef enum
{
  VMCTL_FILE_ACTION_NONE,
  VMCTL_FILE_ACTION_CREATE,
  VMCTL_FILE_ACTION_REPLACE,
  VMCTL_FILE_ACTION_REMOVE,
} VmctlFileAction;

/* Why an undo, a redo or an apply leaves a path or a ref alone. project/journal/results.c has a
 * sentence for each. */
typedef enum
{
  VMCTL_CONFLICT_NONE,
  VMCTL_CONFLICT_CHANGED,
  VMCTL_CONFLICT_LATER,
  VMCTL_CONFLICT_HIDDEN,
  VMCTL_CONFLICT_NOT_KEPT,
  VMCTL_CONFLICT_DAMAGED,
  VMCTL_CONFLICT_NOT_SAVED,
  VMCTL_CONFLICT_NOT_WRITTEN,
  VMCTL_CONFLICT_NOT_EMPTY,
  VMCTL_CONFLICT_NO_FOLDER,
  VMCTL_CONFLICT_RENAMED,
  VMCTL_CONFLICT_REPOSITORY,
  VMCTL_CONFLICT_LOCKED,
  VMCTL_CONFLICT_MOVED,
  VMCTL_CONFLICT_COMMITTED,
  VMCTL_CONFLICT_CHECKED_OUT,
  VMCTL_CONFLICT_CLASH,
  VMCTL_CONFLICT_NO_OBJECTS,
  VMCTL_CONFLICT_WRECKED,
  VMCTL_CONFLICT_UNREADABLE,
  VMCTL_CONFLICT_OUTDATED,
  VMCTL_CONFLICT_REFUSED,
} VmctlConflict;

/* What an undo, a redo or an apply did to one path, or why it did nothing. */
typedef struct
{
  const char *path;
  VmctlFileAction action;
  VmctlConflict conflict;
  const char *why; /* The conflict as a sentence. */
  const char *ref; /* The ref that has the conflict. */
  gboolean git;    /* The path is one of git's own files. */
} VmctlPathOutcome;

/* A commit that got a new branch, or that no ref reaches any more. */
typedef struct
{
  const char *name;
  const char *commit;
  const char *repository; /* As in VmctlRefMove. */
} VmctlTip;

/* The result of an undo, a redo or an apply. */
typedef struct
{
  GPtrArray *changed; /* VmctlPathOutcomes, like the next two. */
  GPtrArray *conflicts;
  GPtrArray *kept;     /* The paths that go back to an edit of the user's, and not to the start. */
  GPtrArray *refs;     /* VmctlRefMoves. */
  GPtrArray *branches; /* VmctlTips, like the next. */
  GPtrArray *dropped;
  const char *earlier; /* The id of the session that this one resumed, if the user may mean that. */
  const char *name;
  const char *started;
  const char *session;
  const char *project;
  gboolean dry_run;
} VmctlRestoreResult;

/* A version of a file that an undo, a redo or an apply replaced. */
typedef struct
{
  const char *path;
  gint64 number; /* Of the run that replaced the file. */
  gint64 size;
  const char *time;
  VmctlVerb replaced_by;
  const char *file; /* Where the version was written, below the folder that the user named. */
} VmctlSavedVersion;

typedef struct
{
  const char *session;
  GPtrArray *versions; /* VmctlSavedVersions. */
} VmctlVersionList;

extern const char *const vmctl_levels[];
extern const char *const vmctl_change_kinds[];
extern const char *const vmctl_file_types[];
extern const char *const vmctl_package_changes[];
extern const char *const vmctl_engines[];
extern const char *const vmctl_verbs[];
extern const char *const vmctl_file_actions[];

VMCTL_DECLARE_TYPE (VmctlFlag, vmctl_flag)
VMCTL_DECLARE_TYPE (VmctlChange, vmctl_change)
VMCTL_DECLARE_TYPE (VmctlRefMove, vmctl_ref_move)
VMCTL_DECLARE_TYPE (VmctlPackage, vmctl_package)
VMCTL_DECLARE_TYPE (VmctlDiskSummary, vmctl_disk_summary)
VMCTL_DECLARE_TYPE (VmctlDiff, vmctl_diff)
VMCTL_DECLARE_TYPE (VmctlPathOutcome, vmctl_path_outcome)
VMCTL_DECLARE_TYPE (VmctlTip, vmctl_tip)
VMCTL_DECLARE_TYPE (VmctlRestoreResult, vmctl_restore_result)
VMCTL_DECLARE_TYPE (VmctlSavedVersion, vmctl_saved_version)
VMCTL_DECLARE_TYPE (VmctlVersionList, vmctl_version_list)

/* The highest level among the flags of @change. */
VmctlLevel vmctl_change_level (const VmctlChange *change);
