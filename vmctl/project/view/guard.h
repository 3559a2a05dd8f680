/* Decides what the guest may see and change, and what is held. It adds to the rules what only the
 * folders can tell: where repositories are, and which files their git runs or obeys. All paths are
 * the view's. */
#pragma once

#include "project/hiding.h"
#include "project/holding.h"
#include "project/mixed/mixed.h"
#include "project/view/recorder.h"

#include <dirent.h>

typedef enum
{
  VMCTL_CHANGE,
  VMCTL_CREATE,
  VMCTL_REMOVE,
} VmctlOperation;

/* What the guest is about to do at a path. */
typedef struct
{
  VmctlOperation operation;
  mode_t mode;        /* Gives the type of the file. */
  const char *target; /* Of a link that is created. */
  gboolean is_vetted; /* The content stays as it is, or has been vetted; see truth.h. */
} VmctlIntent;

/* An empty folder that is shown in place of a path, for the guest to mount something on. */
typedef struct
{
  char *path;
  int fd;
  struct stat status;
} VmctlStandIn;

typedef struct VmctlTruth VmctlTruth;

typedef struct
{
  const VmctlShare *share;
  VmctlRules *rules;
  VmctlRecorder *recorder;
  int root;
  VmctlHolding *holding;
  /* By folded path. */
  GHashTable *stand_ins;
  GHashTable *anchors;      /* These lead to a stand-in, so they must stay folders. */
  GHashTable *repositories; /* The repositories' own folders, such as ".git". */
  GHashTable *obeyed;       /* The host's git runs or obeys what is at or below these. */
  GHashTable *configs;      /* Git's configurations that have another name or place than usual. */
  GHashTable *on_the_way;   /* These lead to something held. The value is the VmctlHold. */
  GHashTable *aliases; /* For the target of the host's links that rules name, a GSList of those. */
  gboolean is_surveyed;
  /* For discovery.c. */
  GHashTable *checkouts;
  gint64 next_refresh;
  VmctlTruth *truth;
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

/* Whether a file at or below @path is hidden as a tool's credentials, or for a key in it. */
gboolean vmctl_guard_hides_untracked (VmctlGuard *guard, const char *path);

/* Whether a listing of the folder @dir has @entry, whose path is @path. */
gboolean vmctl_guard_lists (VmctlGuard *guard, const char *path, int dir,
                            const struct dirent64 *entry);

/* Whether the guest's @file may be at @path. If that is git's index, it must list no hidden file:
 * the user's `git commit -a` would put that file where the guest can read it. */
gboolean vmctl_guard_admits (VmctlGuard *guard, const char *file, const char *path);

/* In guard.c. */

const VmctlStandIn *vmctl_guard_stand_in (VmctlGuard *guard, const char *path);

/* Why the guest may not do @operation at @path, or VMCTL_REFUSAL_NONE. @mode gives the type of what
 * is created. */
VmctlRefusal vmctl_guard_check (VmctlGuard *guard, const char *path, VmctlOperation operation,
                                mode_t mode);

/* In fate.c. */

/* Why such a change goes to a shadow, or VMCTL_HOLD_NONE. It may still pass for its content. */
VmctlHold vmctl_guard_hold (VmctlGuard *guard, const char *path, const VmctlIntent *intent);

/* NULL unless a file at @path is a mixed one. */
const VmctlMixedFormat *vmctl_guard_format (VmctlGuard *guard, const char *path);

/* Call when the host has a folder or a link at @path, which may decide what else is held. */
void vmctl_guard_notice (VmctlGuard *guard, const char *path, mode_t mode);

/* Notices all such in the project, but for those among its dependencies. */
void vmctl_guard_survey (VmctlGuard *guard);

/* In repositories.c. @folded is a path after vmctl_fold_path(). */

gboolean vmctl_repositories_has (VmctlGuard *guard, const char *folder);

/* The end of @folded from the innermost repository's own folder on: "", or a path that begins with
 * a slash. NULL outside of any. */
const char *vmctl_repositories_inside (VmctlGuard *guard, const char *folded);

gboolean vmctl_repositories_is_config (VmctlGuard *guard, const char *path);

/* Git's share of vmctl_guard_hold(). */
VmctlHold vmctl_repositories_hold (VmctlGuard *guard, const char *path, const char *folded,
                                   const VmctlIntent *intent);

/* Whether git would take the folder above @path for a repository once @path is there. */
gboolean vmctl_repositories_completes (VmctlGuard *guard, const char *path);

/* Whether the host's git runs or obeys what is at or below @path. */
gboolean vmctl_repositories_is_obeyed (VmctlGuard *guard, const char *path);

/* Whether the guest made @folder. */
gboolean vmctl_repositories_is_guests (VmctlGuard *guard, const char *folder);

/* In discovery.c. */

/* The view's path that the host would reach by following @given from the view's @base; NULL if that
 * is not shared. From now on, a change to a link on the way is held for the reason @hold. */
char *vmctl_guard_resolve (VmctlGuard *guard, const char *base, const char *given, VmctlHold hold);

/* Polices @folder as a repository's own, with its checkout at @top. FALSE if
 * git would run a file that the host already has there. */
gboolean vmctl_repositories_adopt (VmctlGuard *guard, const char *folder, const char *top);

/* The checkouts that the repository @folder has been seen to have. Free only the array. */
GPtrArray *vmctl_repositories_list_tops (VmctlGuard *guard, const char *folder);

/* Call when the host no longer has @folder. Its path is then an ordinary one again. */
void vmctl_repositories_forget (VmctlGuard *guard, const char *folder);

/* Call before the guest gets into the folder at @path. Repositories are found this way, and by
 * the survey before the guest's first change, so that a start costs nothing in a large project. */
void vmctl_repositories_discover (VmctlGuard *guard, const char *path);

/* Reads the repositories' configurations again if the host has changed them. */
void vmctl_repositories_refresh (VmctlGuard *guard);

/* A quick look: FALSE if there is nothing to discover in the folder @name of @dir. */
gboolean vmctl_repositories_may_begin (int dir, const char *name);
