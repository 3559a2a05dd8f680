/* A container's files, as overlayfs makes them from folders on the VM's disk. Like the walk, this
 * uses libc alone. */
#pragma once

#include "evidence/reader/tree.h"

/* Lays @layers over each other, the highest first, and gives the top of the result. NULL unless
 * each is a folder that can be reached without following a link. Free it with node_free(). */
Node *overlay_open (Tree *tree, const char *const *layers);

/* Lists a folder of an overlay, for tree_list(). Whiteouts and what they hide are left out, and so
 * are the extended attributes in which overlayfs does its own bookkeeping. */
void overlay_list (Tree *tree, Node *folder, VmctlBuffer *nodes);
