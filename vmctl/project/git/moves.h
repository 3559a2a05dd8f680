/* What a session did to each repository, as values: the refs and index entries that it moved. All
 * strings here are interned, and NULL stands for no value. */
#pragma once

#include "project/git/files.h"
#include "project/git/values.h"

/* For a command that someone waits for. */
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
  const char *middle; /* The value before the guest's last turn at it. */
  const char
      *between; /* The values that the host gave it between the guest's turns, a line each. */
} VmctlGitMove;

typedef struct
{
  const char *folder; /* Its own, as a path of the view's. */
  gboolean made;      /* By the guest. */
  /* A bit for each unit. */
  guint unknown; /* Git could not tell what the guest moved. */
  guint wrecked; /* The guest left it in a state that git can't read in full. */
  /* The host has since rewritten packed-refs, which format 1 didn't keep. So a ref with no old
   * value may have had one. */
  gboolean outdated;
  GArray *moves; /* By name. */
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

/* Whether its files can be left out of what the user is shown. A guest can make a folder of any
 * other name than ".git" look like a repository, and hide a program's files in it. NULL is no
 * repository. */
gboolean vmctl_repository_is_gits_alone (const VmctlRepository *repository);

/* For moves.c: works out the moves of @repository from @entries, which hold its refs and index. */
void vmctl_moves_replay (VmctlWorker *worker, VmctlRepository *repository, GPtrArray *entries,
                         gint64 deadline);
