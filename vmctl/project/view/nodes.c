/* The files that the view has shown to the kernel. */
#include "project/view/nodes.h"

#include "base/fd.h"
#include "project/layout.h"
#include "project/loops.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/sysmacros.h>

#define MADE_UP (G_GUINT64_CONSTANT (1) << 62)
#define FNV_PRIME G_GUINT64_CONSTANT (0x100000001b3)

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

static guint64
key_apart (guint64 number, const VmctlNode *parent, const char *name)
{
  guint64 key = ((number * FNV_PRIME) ^ parent->shown) * FNV_PRIME;

  for (; *name != '\0'; name++)
    key = (key ^ (guchar) *name) * FNV_PRIME;
  return (key >> 2) | MADE_UP;
}

static VmctlNode *
find (VmctlNodes *nodes, guint64 key, guint64 number)
{
  VmctlNode *node = g_hash_table_lookup (nodes->by_key, &key);

  return node != NULL && node->number == number ? node : NULL;
}

/* An older node with this key has lost its file, but stays, since the kernel may still ask for it.
 */
static void
file_under (VmctlNodes *nodes, VmctlNode *node, guint64 key)
{
  VmctlNode *stale = g_hash_table_lookup (nodes->by_key, &key);

  if (stale != NULL)
    {
      g_hash_table_steal (nodes->by_key, &key);
      stale->key = GPOINTER_TO_SIZE (stale) | MADE_UP << 1;
      g_hash_table_insert (nodes->by_key, &stale->key, stale);
    }
  node->key = key;
  g_hash_table_insert (nodes->by_key, &node->key, node);
}

static VmctlNode *
add (VmctlNodes *nodes, guint64 key, guint64 number)
{
  VmctlNode *node = g_new (VmctlNode, 1);

  *node = (VmctlNode){ .number = number, .shown = key, .pin = -1 };
  /* The number may have come free for this file, while the guest still knows another by it. */
  if (g_hash_table_contains (nodes->renumbered, &key))
    node->shown = ++nodes->made_up | MADE_UP >> 1;
  file_under (nodes, node, key);
  return node;
}

static void
free_node (gpointer data)
{
  VmctlNode *node = data;

  vmctl_close (&node->pin);
  g_slist_free (node->descriptors);
  g_clear_pointer (&node->children, g_hash_table_unref);
  g_free (node->name);
  g_free (node);
}

VmctlNodes *
vmctl_nodes_new (int root_fd)
{
  VmctlNodes *nodes = g_new0 (VmctlNodes, 1);
  struct stat status = { 0 };

  fstat (root_fd, &status);
  nodes->by_key = g_hash_table_new_full (g_int64_hash, g_int64_equal, NULL, free_node);
  nodes->unlinked = g_hash_table_new (NULL, NULL);
  nodes->renumbered = g_hash_table_new (g_int64_hash, g_int64_equal);
  nodes->devices = g_array_new (FALSE, FALSE, sizeof (dev_t));
  nodes->root = add (nodes, number_of (nodes, &status), number_of (nodes, &status));
  nodes->root->pin = root_fd;
  return nodes;
}

void
vmctl_nodes_free (VmctlNodes *nodes)
{
  g_hash_table_unref (nodes->by_key);
  g_array_unref (nodes->devices);
  g_hash_table_unref (nodes->unlinked);
  g_hash_table_unref (nodes->renumbered);
  g_free (nodes);
}

static VmctlNode *
find_child (const VmctlNode *parent, const char *name)
{
  return parent->children != NULL ? g_hash_table_lookup (parent->children, name) : NULL;
}

static void
leave_parent (VmctlNode *node)
{
  if (node->parent != NULL && find_child (node->parent, node->name) == node)
    g_hash_table_remove (node->parent->children, node->name);
}

VmctlNode *
vmctl_nodes_at (VmctlNodes *nodes, const char *path)
{
  g_autofree char *copy = g_strdup (path);
  VmctlNode *node = nodes->root;

  for (char *rest = copy; node != NULL && rest != NULL;)
    node = find_child (node, strsep (&rest, "/"));
  return node;
}

VmctlNode *
vmctl_nodes_keep (VmctlNode *node)
{
  node->references++;
  return node;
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
      if (nodes->forgotten != NULL)
        nodes->forgotten (node, nodes->forgotten_data);
      leave_parent (node);
      g_hash_table_remove (nodes->unlinked, node);
      if (g_hash_table_lookup (nodes->renumbered, &node->shown) == node)
        g_hash_table_remove (nodes->renumbered, &node->shown);
      g_hash_table_remove (nodes->by_key, &node->key);
      node = parent;
      references = 1;
    }
}

static void
unpin_if_possible (VmctlNode *node)
{
  if (node->descriptors == NULL && !node->unlinked && !node->is_stand_in && node->parent != NULL)
    vmctl_close (&node->pin);
}

void
vmctl_nodes_moved (VmctlNodes *nodes, VmctlNode *node, VmctlNode *parent, const char *name)
{
  /* Moves on the host can make a folder seem to lie inside itself. */
  if (node == NULL || node == parent)
    return;
  for (const VmctlNode *above = parent->parent; above != NULL; above = above->parent)
    if (above == node)
      return;

  VmctlNode *old_parent = node->parent;

  parent->references++;
  if (find_child (parent, name) != node)
    {
      char *copy = g_strdup (name);

      leave_parent (node);
      g_free (node->name);
      node->name = copy;
      node->parent = parent;
      if (parent->children == NULL)
        parent->children = g_hash_table_new (g_str_hash, g_str_equal);
      g_hash_table_replace (parent->children, node->name, node);
    }
  node->is_gone = FALSE;
  if (node->unlinked)
    g_hash_table_remove (nodes->unlinked, node);
  node->unlinked = FALSE;
  unpin_if_possible (node);
  vmctl_nodes_forget (nodes, old_parent, 1);
}

static VmctlNode *
find_name (VmctlNodes *nodes, VmctlNode *parent, const char *name, guint64 number, gboolean apart)
{
  VmctlNode *node = find (nodes, key_apart (number, parent, name), number);

  if (node != NULL)
    return node;
  node = find (nodes, number, number);
  return node != NULL && (!apart || (node->parent == parent && g_str_equal (node->name, name)))
             ? node
             : NULL;
}

/* Makes @node the file with @number, while the guest still knows it by the old one. */
static void
renumber (VmctlNodes *nodes, VmctlNode *node, guint64 key, guint64 number)
{
  node->number = number;
  g_hash_table_replace (nodes->renumbered, &node->shown, node);
  g_hash_table_steal (nodes->by_key, &node->key);
  file_under (nodes, node, key);
}

/* Whether the guest reaches @node by one name alone, and so can't tell if its file is exchanged. */
static gboolean
is_only_a_name (const VmctlNode *node)
{
  return node->descriptors == NULL && !node->is_stand_in && !node->unlinked
         && (!node->has_links || (node->key & MADE_UP));
}

/* Whether @former, which was last seen at a name, may become the file that is there now. @known is
 * that file's node from another name, or NULL. A folder that was moved takes its node along. */
static gboolean
may_follow_name (const VmctlNode *former, const VmctlNode *known, mode_t mode, nlink_t links)
{
  return former != NULL && former != known && former->type == (mode & S_IFMT)
         && is_only_a_name (former)
         && (known == NULL || (!S_ISDIR (mode) && links == 1 && is_only_a_name (known)));
}

gboolean
vmctl_nodes_keeps_name (VmctlNodes *nodes, const VmctlNode *node, const VmctlState *now)
{
  guint64 number = vmctl_nodes_number (nodes, now->device, now->inode, now->mode);

  return now->mode != 0
         && (node->number == number
             || may_follow_name (node, find (nodes, number, number), now->mode, now->links));
}

/* Gives an O_PATH descriptor of @name in @node or, with NULL, of @node's path, and its @status. */
static int
open_place (VmctlNodes *nodes, const VmctlNode *node, const char *name, gboolean is_shadow,
            struct statx *status)
{
  g_autofree char *path = vmctl_nodes_path (node, name);
  g_autofree char *shadow = is_shadow ? g_strconcat (VMCTL_AREA_HELD "/", path, NULL) : NULL;
  vmctl_autofd int fd = vmctl_open_beneath (nodes->root->pin, is_shadow ? shadow : path, O_PATH);

  return fd >= 0 && statx (fd, "", AT_EMPTY_PATH, STATX_BASIC_STATS | STATX_BTIME, status) == 0
             ? g_steal_fd (&fd)
             : -1;
}

static gint64
to_microseconds (struct statx_timestamp time)
{
  return vmctl_time_to_microseconds ((struct timespec){ time.tv_sec, time.tv_nsec });
}

/* A file system gives a removed file's number to a new file, unless a descriptor keeps the old one.
 * This tells whether the file with @status, which has the number of @node, is such a new one. A
 * birth after the file's own last change means only that the clock was set back. */
static gboolean
is_successor (const VmctlNode *node, const struct statx *status)
{
  gint64 birth = to_microseconds (status->stx_btime);

  return node->pin < 0 && (status->stx_mask & STATX_BTIME) && birth > node->changed
         && birth <= to_microseconds (status->stx_ctime);
}

/* Whether @name in @parent, which has @status and the number of @node, may be another file than
 * that. A file that the host has moved loses nothing by getting a new node, but a folder must keep
 * its own, since a process may be in it. */
static gboolean
has_taken_number (VmctlNodes *nodes, const VmctlNode *node, const VmctlNode *parent,
                  const char *name, const struct stat *status, gboolean is_shadow)
{
  if (!S_ISDIR (status->st_mode))
    {
      vmctl_autofd int old = vmctl_nodes_open_by_path (nodes, node);

      return old < 0 && node->pin < 0 && status->st_nlink == 1;
    }

  struct statx folder;
  vmctl_autofd int fd = open_place (nodes, parent, name, is_shadow, &folder);

  return fd >= 0 && is_successor (node, &folder);
}

VmctlNode *
vmctl_nodes_remember (VmctlNodes *nodes, VmctlNode *parent, const char *name,
                      const struct stat *status, gboolean is_shadow, gboolean apart)
{
  guint64 number = number_of (nodes, status);
  VmctlNode *node = find_name (nodes, parent, name, number, apart);
  VmctlNode *former = find_child (parent, name);
  guint64 key = apart ? key_apart (number, parent, name) : number;

  /* The guest may still reach that node by its old name, and must not get this file through it. */
  if (node != NULL && node != former
      && has_taken_number (nodes, node, parent, name, status, is_shadow))
    {
      g_hash_table_replace (nodes->renumbered, &node->shown, node);
      node = NULL;
    }
  if (may_follow_name (former, node, status->st_mode, status->st_nlink))
    {
      if (node != NULL)
        g_hash_table_replace (nodes->renumbered, &node->shown, node);
      node = former;
      renumber (nodes, node, key, number);
    }
  if (node == NULL)
    node = add (nodes, key, number);
  node->type = status->st_mode & S_IFMT;
  node->changed = vmctl_time_to_microseconds (status->st_ctim);
  node->is_shadow = is_shadow;
  node->references++;
  vmctl_nodes_moved (nodes, node, parent, name);
  return node;
}

char *
vmctl_nodes_path (const VmctlNode *node, const char *name)
{
  gsize name_length = name != NULL ? strlen (name) : 0;
  gsize size = name_length + 1;

  for (const VmctlNode *above = node; above->parent != NULL; above = above->parent)
    size += strlen (above->name) + (size > 1);

  char *path = g_malloc0 (size);
  char *start = memcpy (path + size - 1 - name_length, name_length > 0 ? name : "", name_length);

  for (; node->parent != NULL; node = node->parent)
    {
      gsize length = strlen (node->name);

      if (*start != '\0')
        *--start = '/';
      start = memcpy (start - length, node->name, length);
    }
  return path;
}

int
vmctl_nodes_open_by_path (VmctlNodes *nodes, const VmctlNode *node)
{
  struct statx status;
  vmctl_autofd int fd = open_place (nodes, node, NULL, node->is_shadow, &status);

  /* A folder's successor at the same path will do. A file's won't: the guest knows the old size. */
  if (fd >= 0
      && vmctl_nodes_number (nodes, makedev (status.stx_dev_major, status.stx_dev_minor),
                             status.stx_ino, status.stx_mode)
             == node->number
      && !(S_ISREG (status.stx_mode) && is_successor (node, &status)))
    return g_steal_fd (&fd);
  /* The guest's kernel then looks the name up again. */
  if (fd >= 0 || errno == ENOENT || errno == ENOTDIR || errno == ELOOP)
    errno = ESTALE;
  return -1;
}

int
vmctl_nodes_open (VmctlNodes *nodes, VmctlNode *node)
{
  int fd = node->pin >= 0 ? vmctl_dup (node->pin) : vmctl_nodes_open_by_path (nodes, node);

  if (fd < 0)
    node->missed_at = g_get_monotonic_time ();
  return fd;
}

void
vmctl_nodes_opened (VmctlNode *node, int fd)
{
  /* Not a copy of @fd: a file that stayed open for writing could not be run on the host. */
  if (node->pin < 0)
    node->pin = vmctl_reopen (fd, O_PATH);
  node->descriptors = g_slist_prepend (node->descriptors, GINT_TO_POINTER (fd));
}

void
vmctl_nodes_closed (VmctlNode *node, int fd)
{
  node->descriptors = g_slist_remove (node->descriptors, GINT_TO_POINTER (fd));
  unpin_if_possible (node);
}

void
vmctl_nodes_stand_in (VmctlNode *node, int fd)
{
  if (node->pin < 0)
    node->pin = vmctl_dup (fd);
  node->is_stand_in = TRUE;
}

gboolean
vmctl_nodes_replace (VmctlNodes *nodes, VmctlNode *node, int fd)
{
  struct stat status;

  if (fstat (fd, &status) < 0)
    return FALSE;
  for (const GSList *each = node->descriptors; each != NULL; each = each->next)
    {
      int old = GPOINTER_TO_INT (each->data);
      vmctl_autofd int new =
          vmctl_reopen (fd, fcntl (old, F_GETFL) & (O_ACCMODE | O_APPEND | O_SYNC));

      if (new < 0 || dup3 (new, old, O_CLOEXEC) < 0)
        return FALSE;
    }
  vmctl_close (&node->pin);
  node->pin = vmctl_reopen (fd, O_PATH);
  node->changed = vmctl_time_to_microseconds (status.st_ctim);
  unpin_if_possible (node);
  renumber (nodes, node, number_of (nodes, &status), number_of (nodes, &status));
  return TRUE;
}

VmctlNode *
vmctl_nodes_find (VmctlNodes *nodes, VmctlNode *parent, int dir_fd, const char *name)
{
  struct stat status;

  return fstatat (dir_fd, name, &status, AT_SYMLINK_NOFOLLOW) == 0
             ? find_name (nodes, parent, name, number_of (nodes, &status), FALSE)
             : NULL;
}

VmctlNode *
vmctl_nodes_find_file (VmctlNodes *nodes, VmctlNode *parent, const char *name,
                       const struct stat *status)
{
  guint64 number = number_of (nodes, status);

  return parent != NULL ? find_name (nodes, parent, name, number, TRUE)
                        : find (nodes, number, number);
}

void
vmctl_nodes_unlinking (VmctlNodes *nodes, VmctlNode *parent, int dir_fd, const char *name)
{
  VmctlNode *node = vmctl_nodes_find (nodes, parent, dir_fd, name);

  if (node == NULL)
    return;
  if (node->pin < 0)
    node->pin = openat (dir_fd, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
  node->unlinked = TRUE;
  leave_parent (node);
  g_hash_table_add (nodes->unlinked, node);
}

gint64
vmctl_nodes_nameless_bytes (VmctlNodes *nodes)
{
  struct stat status;
  gint64 bytes = 0;

  VMCTL_FOREACH_PAIR (node, unused, nodes->unlinked)
    if (fstat (((const VmctlNode *) node)->pin, &status) == 0 && status.st_nlink == 0)
      bytes += status.st_blocks * 512;
  return bytes;
}
