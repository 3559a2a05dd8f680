/* Decides what the guest may see and change. It adds to the rules what only the folders can tell:
 * where repositories are, and which files their git runs or obeys. All paths are the view's. */
#pragma once

#include "project/hiding.h"
#include "project/view/recorder.h"

#include <dirent.h>

typedef enum
{
  VMCTL_CHANGE,
  VMCTL_CREATE,
  VMCTL_REMOVE,
} VmctlOperation;

/* Something of the view's own, shown in place of a path. */
typedef struct
{
  char *path;
  int fd;
  struct stat status;
} VmctlStandIn;

typedef struct
{
  const VmctlShare *share;
  VmctlRules *rules;
  VmctlRecorder *recorder;
  int root;
  /* By folded path. */
  GHashTable *protected;    /* Nothing at or below these may change. */
  GHashTable *anchors;      /* These lead to something protected, so they can only be folders. */
  GHashTable *repositories; /* The repositories' own folders, such as ".git". */
  GHashTable *stand_ins;
  /* For discovery.c. */
  GHashTable *checkouts;
  gint64 next_refresh;
  /* For secrets.c. */
  VmctlTracked *tracked;
  VmctlHiding *hiding;
  GHashTable *shown;
} VmctlGuard;

/* Borrows all three. NULL with errno set. */
VmctlGuard *vmctl_guard_new (const VmctlShare *share, VmctlRecorder *recorder, int root);

/* In secrets.c. What the guest made itself is never hidden from it. */

/* Why the file at @path is hidden, or VMCTL_SHOWN. @dir and @name are as for vmctl_hiding_decide().
 * @path is NULL for a file that the guest has unlinked. */
VmctlSecrecy vmctl_guard_hides (VmctlGuard *guard, const char *path, const VmctlState *now, int dir,
                                const char *name);

/* The same for the file that is at @path now, if there is one. */
VmctlSecrecy vmctl_guard_hides_path (VmctlGuard *guard, const char *path);

/* Whether a file at or below @path is hidden, and would not be if git tracked it. */
gboolean vmctl_guard_hides_untracked (VmctlGuard *guard, const char *path);

/* Whether a listing of the folder @dir has @entry, whose path is @path. */
gboolean vmctl_guard_lists (VmctlGuard *guard, const char *path, int dir,
                            const struct dirent64 *entry);

/* Whether the guest's @file may be at @path. If that is git's index, it must list no hidden file:
 * later sessions would take that file for tracked, and show it. */
gboolean vmctl_guard_admits (VmctlGuard *guard, const char *file, const char *path);

/* In guard.c. */

const VmctlStandIn *vmctl_guard_stand_in (VmctlGuard *guard, const char *path);

/* 0 if the guest may do @operation at @path, or else an errno. @mode gives the type of what is
 * created. */
int vmctl_guard_check (VmctlGuard *guard, const char *path, VmctlOperation operation, mode_t mode);

/* These add @path to the anchors, and to the protected paths. */
void vmctl_guard_anchor (VmctlGuard *guard, const char *path);
void vmctl_guard_protect (VmctlGuard *guard, const char *path);

/* Shows at @path a link to @target or, with NULL, an empty folder. */
gboolean vmctl_guard_add_stand_in (VmctlGuard *guard, const char *path, const char *target);

/* In discovery.c. */

/* Call before the guest gets into the folder at @path. Repositories are found this way, as the
 * guest comes to them, so that a start costs nothing in a large project. */
void vmctl_repositories_discover (VmctlGuard *guard, const char *path);

/* Reads the repositories' configurations again if the host has changed them. */
void vmctl_repositories_refresh (VmctlGuard *guard);

/* A quick look: FALSE if there is nothing to discover in the folder @name of @dir. */
gboolean vmctl_repositories_may_begin (int dir, const char *name);
