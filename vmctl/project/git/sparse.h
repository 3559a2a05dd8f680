/* Tells which paths a sparse checkout leaves out. */
#pragma once

#include <glib.h>

typedef struct VmctlSparse VmctlSparse;

/* @text is that of info/sparse-checkout. */
VmctlSparse *vmctl_sparse_new (const char *text);
void vmctl_sparse_free (VmctlSparse *sparse);

/* @path is as in the index, so that of a folder ends in "/". */
gboolean vmctl_sparse_leaves_out (VmctlSparse *sparse, const char *path);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (VmctlSparse, vmctl_sparse_free)
