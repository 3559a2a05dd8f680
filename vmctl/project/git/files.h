/* What each of git's own files is for, and which folders really are repositories. */
#pragma once

#include "project/journal/journal.h"

typedef enum
{
  VMCTL_GIT_REFS,     /* However they are stored, with HEAD and the stash. */
  VMCTL_GIT_INDEX,    /* Also the shared part of a split index. */
  VMCTL_GIT_OBJECT,   /* Named by its content, so it never changes. */
  VMCTL_GIT_LOG,      /* A reflog. */
  VMCTL_GIT_CACHE,    /* Git can make such a file again. */
  VMCTL_GIT_LOCK,     /* A lock, or a temporary file. */
  VMCTL_GIT_PROGRESS, /* The state of a merge, a rebase or the like. */
  VMCTL_GIT_SETUP,    /* Such as the configuration. */
  VMCTL_GIT_FOREIGN,  /* Git has no such file. */
} VmctlGitKind;

/* The first two kinds hold values, and are each restored as a unit. */
#define VMCTL_GIT_UNITS 2
#define VMCTL_GIT_ALL_UNITS ((1U << VMCTL_GIT_UNITS) - 1)

/* @inside is a path in a repository's own folder. */
VmctlGitKind vmctl_git_kind (const char *inside);

/* How much of @inside is "worktrees/NAME/"; 0 for what belongs to the main checkout. */
gsize vmctl_git_checkout_length (const char *inside);

/* Whether the view's @path may lie in a repository's own folder, by its name alone. */
gboolean vmctl_git_is_named_so (const char *path);

typedef enum
{
  VMCTL_GIT_NO_REPOSITORY,
  VMCTL_GIT_FOUND, /* It was one before the guest came to it. */
  VMCTL_GIT_MADE,  /* The guest made it, folder and all. */
} VmctlGitOrigin;

/* Goes by the journal, and by the folders below @root for the paths that it doesn't have. */
VmctlGitOrigin vmctl_git_origin (VmctlJournal *journal, int root, const char *folder);
