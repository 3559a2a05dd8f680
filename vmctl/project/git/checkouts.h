/* Finds the repository of a checkout in the shared folders, and the reverse. A "git folder" holds a
 * checkout's index. All paths are the view's. */
#pragma once

#include "model/share.h"

#include <sys/stat.h>

#define VMCTL_MAX_INDEX_SIZE (256 << 20)
#define VMCTL_MAX_POINTER_SIZE (1 << 20)

typedef struct
{
  const VmctlShare *share;
  const char
      *top;    /* The folder that holds the areas; with NULL, they are where the host has them. */
  gsize limit; /* No larger file is read. */
  gboolean is_over_limit;
  gboolean has_failed; /* A file could not be read, though it may be there. */
} VmctlCheckouts;

#define VMCTL_CHECKOUTS(share, top) ((VmctlCheckouts){ share, top, G_MAXSIZE })

/* A plain file, reached by no link; or -1. */
int vmctl_checkouts_open (VmctlCheckouts *checkouts, const char *folder, const char *name,
                          struct stat *status);

/* Its bytes, with a 0 after them; or NULL. */
GBytes *vmctl_checkouts_read (VmctlCheckouts *checkouts, const char *folder, const char *name,
                              gsize limit);

char *vmctl_checkouts_git_folder (VmctlCheckouts *checkouts, const char *checkout);

/* The folder with the refs and objects, which is another than @git_folder for a linked worktree. */
char *vmctl_checkouts_common_folder (VmctlCheckouts *checkouts, const char *git_folder);

/* NULL if the checkout is not shared. */
char *vmctl_checkouts_find_top (VmctlCheckouts *checkouts, const char *git_folder);

/* The same for the index at @path, or its shared part. NULL for any other file. */
char *vmctl_checkouts_find_top_of_index (VmctlCheckouts *checkouts, const char *path);
