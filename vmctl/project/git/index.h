/* Lists the paths in git's index. libgit2 reads neither a split index, nor a sparse one, nor
 * SHA-256, and the paths are all that hiding needs. */
#pragma once

#include <glib.h>

/* The bytes of the file @name beside the index, or NULL. */
typedef GBytes *(*VmctlIndexReadFunc) (const char *name, gpointer data);

/* Empty if @index is NULL, or not as git writes one. A path may be "", and that of a sparse folder
 * ends in "/". @read_beside, which may be NULL, gives the shared part of a split index. */
GPtrArray *vmctl_git_index_list (GBytes *index, VmctlIndexReadFunc read_beside, gpointer data);

/* The same paths, and any that git could find in a malformed index, and would then write into a
 * proper one. Some are nonsense. NULL if there are too many. */
GPtrArray *vmctl_git_index_list_possible (GBytes *index, VmctlIndexReadFunc read_beside,
                                          gpointer data);
