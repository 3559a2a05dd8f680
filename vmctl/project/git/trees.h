/* Reads commits, trees and blobs from a repository that a guest can write to. Each object is
 * checked against its id, so that a commit's id vouches for all that is found through it. */
#pragma once

#include "project/git/blob.h"
#include "project/git/program.h"

typedef struct VmctlObjectReader VmctlObjectReader;

/* Borrows @git, which is started at the first read and then answers all. */
VmctlObjectReader *vmctl_object_reader_new (VmctlGit *git);
void vmctl_object_reader_free (VmctlObjectReader *reader);

/* Ends git until the next read. */
void vmctl_object_reader_rest (VmctlObjectReader *reader);

/* NULL if the object is missing, false, too large, or not of @type. */
GBytes *vmctl_object_read (VmctlObjectReader *reader, const VmctlGitId *id, const char *type);

/* The tree that @id is or leads to: no file for a blob. FALSE if that can't be read. */
gboolean vmctl_object_find_tree (VmctlObjectReader *reader, VmctlGitId id, VmctlGitFile *tree);

/* Reads the entry of @tree at *@at, moves that on, and gives the name. NULL at the end. */
const char *vmctl_tree_next (GBytes *tree, gsize id_size, gsize *at, VmctlGitFile *file);

/* What a set of commits has at each path. A folder is read when it is first asked about, once for
 * each version of it. */
typedef struct VmctlTrees VmctlTrees;

/* Borrows @reader. */
VmctlTrees *vmctl_trees_new (VmctlObjectReader *reader, const char *const *commits);
void vmctl_trees_free (VmctlTrees *trees);

/* The different VmctlGitFiles at @path, one of them no file if a commit lacks the path. What can't
 * be read is left out. */
GArray *vmctl_trees_find (VmctlTrees *trees, const char *path);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (VmctlObjectReader, vmctl_object_reader_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VmctlTrees, vmctl_trees_free)
