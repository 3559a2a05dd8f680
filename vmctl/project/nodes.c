/* The files that the view has shown to the kernel. */
#include "project/nodes.h"

#include "base/fd.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/syscall.h>

struct VmctlNode
{
  guint64 number;
  VmctlNode *parent;
  char *name;
  guint64 references; /* The kernel's, and one for each node that has this as its parent. */
  guint opens;
  gboolean unlinked;
  int pin; /* While it is open or unlinked; otherwise -1. */
};

struct VmctlNodes
{
  GHashTable *by_number;
  GArray *devices;
  VmctlNode *root;
};

guint64
vmctl_nodes_number (VmctlNodes *nodes, dev_t device, ino_t inode, mode_t mode)
{
  guint64 index = 0;
  guint64 kind = S_ISREG (mode) ? 0 : (mode & S_IFMT) >> 12;

  while (index < nodes->devices->len && g_array_index (nodes->devices, dev_t, index) != device)
    index++;
  if (index == nodes->devices->len)
    g_array_append_val (nodes->devices, device);
  return inode ^ (kind << 48) ^ (index << 52);
}

static guint64
number_of (VmctlNodes *nodes, const struct stat *status)
{
  return vmctl_nodes_number (nodes, status->st_dev, status->st_ino, status->st_mode);
}

static VmctlNode *
find (VmctlNodes *nodes, const struct stat *status)
{
  guint64 number = number_of (nodes, status);

  return g_hash_table_lookup (nodes->by_number, &number);
}

static VmctlNode *
add (VmctlNodes *nodes, const struct stat *status)
{
  VmctlNode *node = g_new0 (VmctlNode, 1);

  node->number = number_of (nodes, status);
  node->pin = -1;
  g_hash_table_insert (nodes->by_number, &node->number, node);
  return node;
}

static void
free_node (gpointer data)
{
  VmctlNode *node = data;

  vmctl_close (&node->pin);
  g_free (node->name);
  g_free (node);
}

VmctlNodes *
vmctl_nodes_new (int root_fd)
{
  VmctlNodes *nodes = g_new0 (VmctlNodes, 1);
  struct stat status = { 0 };

  fstat (root_fd, &status);
  nodes->by_number = g_hash_table_new_full (g_int64_hash, g_int64_equal, NULL, free_node);
  nodes->devices = g_array_new (FALSE, FALSE, sizeof (dev_t));
  nodes->root = add (nodes, &status);
  nodes->root->pin = root_fd;
  nodes->root->opens = 1;
  return nodes;
}

void
vmctl_nodes_free (VmctlNodes *nodes)
{
  g_hash_table_unref (nodes->by_number);
  g_array_unref (nodes->devices);
  g_free (nodes);
}

VmctlNode *
vmctl_nodes_root (VmctlNodes *nodes)
{
  return nodes->root;
}

void
vmctl_nodes_forget (VmctlNodes *nodes, VmctlNode *node, guint64 references)
{
  while (node != NULL && node != nodes->root)
    {
      VmctlNode *parent = node->parent;

      node->references -= MIN (references, node->references);
      if (node->references > 0)
        return;
      g_hash_table_remove (nodes->by_number, &node->number);
      node = parent;
      references = 1;
    }
}

static void
unpin_if_possible (VmctlNode *node)
{
  if (node->opens == 0 && !node->unlinked)
    vmctl_close (&node->pin);
}

static void
place (VmctlNodes *nodes, VmctlNode *node, VmctlNode *parent, const char *name)
{
  /* Moves on the host can make a folder seem to lie inside itself. */
  if (node == parent)
    return;
  for (const VmctlNode *above = parent->parent; above != NULL; above = above->parent)
    if (above == node)
      return;

  VmctlNode *old_parent = node->parent;

  parent->references++;
  node->parent = parent;
  if (g_strcmp0 (node->name, name) != 0)
    {
      g_free (node->name);
      node->name = g_strdup (name);
    }
  node->unlinked = FALSE;
  unpin_if_possible (node);
  vmctl_nodes_forget (nodes, old_parent, 1);
}

VmctlNode *
vmctl_nodes_remember (VmctlNodes *nodes, VmctlNode *parent, const char *name,
                      const struct stat *status)
{
  VmctlNode *node = find (nodes, status);

  if (node == NULL)
    node = add (nodes, status);
  node->references++;
  place (nodes, node, parent, name);
  return node;
}

static int
open_by_path (VmctlNodes *nodes, const VmctlNode *node)
{
  g_autoptr (GString) path = g_string_new (node->name);
  struct open_how how = { .flags = O_PATH | O_NOFOLLOW | O_CLOEXEC,
                          .resolve = RESOLVE_BENEATH | RESOLVE_NO_SYMLINKS };

  for (const VmctlNode *above = node->parent; above != nodes->root; above = above->parent)
    g_string_prepend (g_string_prepend_c (path, '/'), above->name);
  return (int) syscall (SYS_openat2, nodes->root->pin, path->str, &how, sizeof how);
}

int
vmctl_nodes_open (VmctlNodes *nodes, VmctlNode *node)
{
  if (node->pin >= 0)
    return vmctl_dup (node->pin);

  vmctl_autofd int fd = open_by_path (nodes, node);
  struct stat status;

  if (fd >= 0 && fstat (fd, &status) == 0 && number_of (nodes, &status) == node->number)
    return g_steal_fd (&fd);
  /* The guest's kernel then looks the name up again. */
  if (fd >= 0 || errno == ENOENT || errno == ENOTDIR || errno == ELOOP)
    errno = ESTALE;
  return -1;
}

void
vmctl_nodes_opened (VmctlNode *node, int fd)
{
  g_autofree char *path = node->pin < 0 ? g_strdup_printf ("/proc/self/fd/%d", fd) : NULL;

  /* Not a copy of @fd: a file that stayed open for writing could not be run on the host. */
  if (path != NULL)
    node->pin = open (path, O_PATH | O_CLOEXEC);
  node->opens++;
}

void
vmctl_nodes_closed (VmctlNode *node)
{
  node->opens--;
  unpin_if_possible (node);
}

static VmctlNode *
find_at (VmctlNodes *nodes, int dir_fd, const char *name)
{
  struct stat status;

  return fstatat (dir_fd, name, &status, AT_SYMLINK_NOFOLLOW) == 0 ? find (nodes, &status) : NULL;
}

void
vmctl_nodes_unlinking (VmctlNodes *nodes, int dir_fd, const char *name)
{
  VmctlNode *node = find_at (nodes, dir_fd, name);

  if (node == NULL)
    return;
  if (node->pin < 0)
    node->pin = openat (dir_fd, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
  node->unlinked = TRUE;
}

void
vmctl_nodes_moved (VmctlNodes *nodes, VmctlNode *parent, int dir_fd, const char *name)
{
  VmctlNode *node = find_at (nodes, dir_fd, name);

  if (node != NULL)
    place (nodes, node, parent, name);
}
