/* Lists the entries of git's index. libgit2 reads neither a split index, nor a sparse one, nor
 * SHA-256. */
#pragma once

#include "project/git/blob.h"

/* The working file as git last saw it. The index keeps only the low 32 bits of each number. */
typedef struct
{
  guint32 ctime_seconds;
  guint32 ctime_nanoseconds;
  guint32 size;
} VmctlIndexStamp;

typedef struct
{
  VmctlGitFile file; /* No file after `git add -N`, nor for the other sides of a conflict. */
  VmctlIndexStamp stamp;
  char path[];
} VmctlIndexEntry;

/* The bytes of the file @name beside the index, or NULL. */
typedef GBytes *(*VmctlIndexReadFunc) (const char *name, gpointer data);

/* The VmctlIndexEntries; none if @index is NULL, or not as git writes one. A path may be "", and
 * that of a sparse folder ends in "/". @read_beside, which may be NULL, gives the shared part of a
 * split index. */
GPtrArray *vmctl_git_index_list (GBytes *index, VmctlIndexReadFunc read_beside, gpointer data);

/* The same entries, and any that git could find in a malformed index, and would then write into a
 * proper one. Some are nonsense. NULL if there are too many. */
GPtrArray *vmctl_git_index_list_possible (GBytes *index, VmctlIndexReadFunc read_beside,
                                          gpointer data);
