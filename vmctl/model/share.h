/* What a session shares with its guest and how, and what the view reports of the guest's use. */
#pragma once

#include "model/spec.h"

/* One shared folder. */
typedef struct
{
  const char *name; /* At the top of the view: "project", "repository" or "mount-N". */
  const char *host;
  const char *guest;
  const char *identity; /* Tells the folder from a later one at the same path. */
} VmctlArea;

/* A credential file that a guest wrote, and that later guests may therefore see. */
typedef struct
{
  gint64 size;
  const char *digest;
} VmctlOwnFile;

/* Those of one session, as its folder keeps them. */
typedef struct
{
  const char *project;
  GPtrArray *files;
} VmctlOwnFiles;

/* The lists of share/project.yaml, which explains each. */
typedef struct
{
  GStrv secrets;
  GStrv keys;
  GStrv credentials;
  GStrv credential_folders;
  GStrv key_formats;
  GStrv fixtures;
  GStrv dependencies;
  GStrv not_secrets;
  GStrv git_writable;
  GStrv git_protected;
  GStrv git_hooks;
} VmctlFileRules;

/* A share is worked out before the start, and kept in the session's folder. */
typedef struct
{
  VmctlShareMode mode;
  char *project;    /* NULL with VMCTL_SHARE_NONE. */
  GPtrArray *areas; /* Empty if there is nothing to share, not even a mount. */
  gint64 quota;     /* The bytes by which the guest may grow the areas; 0 for no limit. */
  GStrv hide;
  GStrv unhide;
  VmctlFileRules rules;
  GPtrArray *own_files;

  /* Folders of the project, relative to its top. */
  GStrv private;      /* The guest has these on its own disk. */
  GStrv cache;        /* The guest has these on the cache's disk. */
  GStrv mount_points; /* Both of the above, and those that a mount covers. */

  char *home;
  char *hooks_path;          /* core.hooksPath in the user's own git configuration, or NULL. */
  char *unshared_repository; /* Why the repository that .git names is not shared, or NULL. */
  char *nonce;               /* Goes into the names of temporary files. */
  gboolean mappable;         /* Tests use the view with no VM, and their programs map files. */

  /* Set when the share is stored. */
  char *kept_in;      /* The identity of the session's folder. */
  int journal_format; /* 0 for format 1, which has no manifest and may lack its files. */
  int format;
  char *check; /* NULL in a share of 0.1.0. */
} VmctlShare;

typedef enum
{
  VMCTL_VIEW_NONE,
  VMCTL_VIEW_READ,
  VMCTL_VIEW_CHANGED,
  VMCTL_VIEW_REFUSED,
  VMCTL_VIEW_HIDDEN,
  VMCTL_VIEW_UNSAVED, /* A change was refused, since the journal could not save the file. */
  VMCTL_VIEW_QUOTA,
  VMCTL_VIEW_SAVED,   /* The host has changed the file. */
  VMCTL_VIEW_CROWDED, /* The guest should forget the files that it doesn't use. */
} VmctlViewReportKind;

typedef struct
{
  VmctlViewReportKind kind;
  const char *path; /* The view's. Where a kind has paths, "" says that the rest are left out. */
} VmctlViewReport;

VMCTL_DECLARE_TYPE (VmctlArea, vmctl_area)
VMCTL_DECLARE_TYPE (VmctlOwnFile, vmctl_own_file)
VMCTL_DECLARE_TYPE (VmctlOwnFiles, vmctl_own_files)
VMCTL_DECLARE_TYPE (VmctlFileRules, vmctl_file_rules)
VMCTL_DECLARE_TYPE (VmctlShare, vmctl_share)
VMCTL_DECLARE_TYPE (VmctlViewReport, vmctl_view_report)

/* The list number @index of @rules, with its *@key in share/project.yaml. NULL after the last. */
GStrv *vmctl_file_rules_get (VmctlFileRules *rules, gsize index, const char **key);
