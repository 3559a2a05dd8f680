/* Has git read a repository's values as they were at one end of a turn, from the journal's copies
 * of its files. */
#pragma once

#include "project/git/moves.h"

/* The entries of one turn at one unit: the newest of each path, and the oldest. */
typedef struct
{
  gint64 number;
  VmctlGitKind unit;
  GHashTable *newest;
  GHashTable *oldest;
  GHashTable *checkouts;
} VmctlTurn;

typedef struct
{
  VmctlWorker *worker;
  VmctlRepository *repository;
  VmctlGit *git;
  int root; /* Where the files that the journal lacks are. */
  gboolean is_first_format;
  gint64 began; /* In microseconds: the session's start, or else the guest's first change. */
} VmctlSnapshots;

/* Adds to @values. Fails with INVALID_DATA where git can't make sense of the files. */
gboolean vmctl_snapshot_read (VmctlSnapshots *source, const VmctlTurn *turn, gboolean at_end,
                              GHashTable *values, GError **error);
