/* What a session did to each repository, as values: the refs and index entries that it moved. All
 * strings here are interned, and NULL stands for no value. */
#pragma once

#include "project/git/files.h"
#include "project/git/values.h"

/* How long git may take to read the moves, in a command that someone waits for. */
#define VMCTL_MOVES_SECONDS 120

#define VMCTL_GIT_UNBORN " unborn"

typedef struct VmctlWorker VmctlWorker;

typedef struct
{
  const char *name; /* As in values.h. */
  const char *old;
  const char *new;
  /* For a ref, the ids that those two led to. For an index entry, the commits of HEAD then. */
  const char *old_base;
  const char *new_base;
  const char *middle;  /* The value before the guest's last turn at it. */
  const char *between; /* What the host set between the guest's turns, a line each. */
} VmctlGitMove;

typedef struct
{
  const char *folder; /* The repository's own folder, as a path of the view's. */
  gboolean made;      /* The guest made the repository. */
  /* The next two have a bit for each of the VMCTL_GIT_UNITS. */
  guint unknown; /* Git could not tell what the guest moved. */
  guint wrecked; /* The guest left it in a state that git can't read in full. */
  /* The host has since rewritten packed-refs, which format 1 didn't keep. So a ref with no old
   * value may have had one. */
  gboolean outdated;
  gboolean repacked;  /* The guest left a pack in it. */
  GPtrArray *entries; /* The journal's entries of its refs and indexes, oldest first. */
  GArray *moves;      /* By name. */
  /* "HEAD BRANCH" for each branch that a checkout was on as a turn began or ended; and the same
   * with VMCTL_GIT_UNBORN after it, if that had no commit then. */
  GHashTable *heads;
} VmctlRepository;

/* Fills in the worker's repositories: from what was stored at the session's end or, as far as
 * @seconds allow, by having git read the journal's copies. */
void vmctl_moves_load (VmctlWorker *worker, gint64 seconds);

gboolean vmctl_moves_save (VmctlWorker *worker, GError **error);

/* The repository whose own folder is or holds @path, or NULL. *@kind is FOREIGN outside of any. */
VmctlRepository *vmctl_moves_find (VmctlWorker *worker, const char *path, VmctlGitKind *kind);

/* Whether the repository's files can be left out of what the user is shown; FALSE for NULL. Not so
 * for one that the guest made under another name than ".git": it could hide a program's files
 * there. */
gboolean vmctl_repository_is_gits_alone (const VmctlRepository *repository);

/* FALSE if the guest at most removed the files that hold refs and indexes. */
gboolean vmctl_repository_has_new_values (const VmctlRepository *repository);

/* The view's @path, which is or lies in the repository's own folder, from that folder. */
const char *vmctl_repository_inside (const VmctlRepository *repository, const char *path);

/* Whether @name, a value's or a file's in @repository, belongs to a worktree that the guest made
 * or removed. Git can't move values where there is no worktree, so its files come and go as bytes.
 */
gboolean vmctl_moves_whole_worktree (VmctlWorker *worker, const VmctlRepository *repository,
                                     const char *name);

/* For moves.c: works out the moves of @repository from its entries. */
void vmctl_moves_replay (VmctlWorker *worker, VmctlRepository *repository, gint64 deadline);
