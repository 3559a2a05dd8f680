/* The view: a FUSE passthrough of the project, and the one place where the share is policed. Every
 * file seems to belong to the guest's user, and none can be made set-id or a device. It has no
 * extended attributes, and so no capabilities. */
#pragma once

#include "project/nodes.h"

#include <fuse_lowlevel.h>

/* The session's user data is its VmctlNodes. Single-threaded, as virtiofsd is. */
void vmctl_view_add_name_operations (struct fuse_lowlevel_ops *operations);
void vmctl_view_add_file_operations (struct fuse_lowlevel_ops *operations);

/* The mode that a file gets when the guest asks for @wanted. @current is 0 for a new file. */
mode_t vmctl_view_safe_mode (mode_t wanted, mode_t current);

/* For the operations. */

/* Just long enough for the stat that virtiofsd makes after each lookup. The guest caches too. */
#define VMCTL_VIEW_ATTRIBUTE_SECONDS 0.05

typedef struct
{
  char text[32];
} VmctlFdPath;

/* A path to the very file that @fd is, even where that is a link. */
VmctlFdPath vmctl_view_fd_path (int fd);
VmctlNode *vmctl_view_node (fuse_req_t request, fuse_ino_t inode);
/* As vmctl_nodes_open(). */
int vmctl_view_open (fuse_req_t request, fuse_ino_t inode);
/* Turns the host's @status into what the guest sees. */
void vmctl_view_disguise (fuse_req_t request, struct stat *status);
/* Describes @name in @parent, with a new reference. FALSE with errno set. */
gboolean vmctl_view_look_up (fuse_req_t request, fuse_ino_t parent, int parent_fd, const char *name,
                             struct fuse_entry_param *entry);
/* Replies with errno, unless @succeeded. */
void vmctl_view_reply (fuse_req_t request, gboolean succeeded);
