/* The files that the view has shown to the kernel. Each is known by where it was last seen, and is
 * opened from the project's top every time, following no link. So nothing outside can be reached,
 * and no descriptor is spent on a file that is merely remembered. */
#pragma once

#include <glib.h>
#include <sys/stat.h>

typedef struct VmctlNodes VmctlNodes;
typedef struct VmctlNode VmctlNode;

/* Takes @root_fd. */
VmctlNodes *vmctl_nodes_new (int root_fd);
void vmctl_nodes_free (VmctlNodes *nodes);
VmctlNode *vmctl_nodes_root (VmctlNodes *nodes);

/* Notes that @name in @parent is the file with @status, and adds a reference to it. */
VmctlNode *vmctl_nodes_remember (VmctlNodes *nodes, VmctlNode *parent, const char *name,
                                 const struct stat *status);
void vmctl_nodes_forget (VmctlNodes *nodes, VmctlNode *node, guint64 references);

/* An O_PATH descriptor for the caller to close, or -1 with errno set: ESTALE if the file is no
 * longer where it was seen. */
int vmctl_nodes_open (VmctlNodes *nodes, VmctlNode *node);

/* While it is open, a file stays reachable whatever becomes of its names. */
void vmctl_nodes_opened (VmctlNode *node, int fd);
void vmctl_nodes_closed (VmctlNode *node);

/* Call before @name in the folder @dir_fd goes away, to keep its file reachable. */
void vmctl_nodes_unlinking (VmctlNodes *nodes, int dir_fd, const char *name);
/* Call after a file has become @name in @parent, which is open as @dir_fd. */
void vmctl_nodes_moved (VmctlNodes *nodes, VmctlNode *parent, int dir_fd, const char *name);

/* The inode number to show. virtiofsd tells files apart by it alone, so it differs between file
 * systems, and between kinds of file that the host gave the same number in turn. */
guint64 vmctl_nodes_number (VmctlNodes *nodes, dev_t device, ino_t inode, mode_t mode);
