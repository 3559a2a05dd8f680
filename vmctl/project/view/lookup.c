/* The view's operations that find and list names. */
#include "base/fd.h"
#include "base/files.h"
#include "project/view/replay.h"
#include "project/view/view.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>

#define LISTING_BLOCK 65536
#define NAME_BLOCK 4096
#define CROWDED_DELAY_MICROSECONDS 2000

typedef struct
{
  char *name;
  guint64 number;
  mode_t type;
} Listed;

/* An open folder. Its names are read at once, so that leaving some out and adding others can't
 * upset the offsets. */
typedef struct
{
  int fd;
  GArray *listing;
  GStringChunk *names;
} Folder;

/* virtiofsd holds a descriptor for each file that the guest remembers, and a guest with memory to
 * spare forgets nothing. So the guest is asked to forget in good time, and slowed down until it
 * does. */
static void
mind_descriptors (VmctlView *view)
{
  guint count = g_hash_table_size (view->nodes->by_key);

  if (count < view->descriptor_limit / 2)
    view->lookups_when_crowded = 0;
  else if (view->lookups_when_crowded++ % (view->descriptor_limit / 8 + 1) == 0)
    vmctl_view_report (view, VMCTL_VIEW_CROWDED, "");
  /* With no VM between, there is no virtiofsd, and no guest that could be asked. */
  if (count > view->descriptor_limit / 8 * 7 && !view->share->mappable)
    g_usleep (CROWDED_DELAY_MICROSECONDS);
}

static gboolean
find_shadow (VmctlView *view, const char *path, struct stat *status)
{
  g_autofree char *place = vmctl_shadow_place (path);
  vmctl_autofd int fd = vmctl_open_beneath (view->root, place, O_PATH);

  if (fd < 0 && (errno == ENOTDIR || errno == ELOOP))
    errno = ENOENT;
  return fd >= 0 && fstat (fd, status) == 0;
}

/* Finds the host's file at @path or, if that is hidden, git's version of it. @parent_fd is its
 * folder, or -1. @status is either empty, or read already. */
static gboolean
find_on_host (VmctlView *view, const char *path, int parent_fd, const char *name,
              struct stat *status)
{
  vmctl_autofd int opened = parent_fd < 0 ? vmctl_open_parent (view->root, path, &name) : -1;
  int dir = parent_fd >= 0 ? parent_fd : opened;

  if (g_str_equal (path, VMCTL_AREA_HELD) || (dir < 0 && (errno == ENOTDIR || errno == ELOOP)))
    {
      errno = ENOENT;
      return FALSE;
    }
  if (dir < 0 || (status->st_mode == 0 && fstatat (dir, name, status, AT_SYMLINK_NOFOLLOW) < 0))
    return FALSE;

  VmctlState now = vmctl_state_of (status);

  if (vmctl_guard_hides (view->guard, path, &now, dir, name))
    return vmctl_view_show_committed (view, path)
               ? find_shadow (view, path, status)
               : vmctl_view_refuse (view, VMCTL_REFUSAL_HIDDEN, path, ENOENT);
  if (!S_ISDIR (now.mode) || vmctl_repositories_may_begin (dir, name))
    vmctl_guard_notice (view->guard, path, now.mode);
  return TRUE;
}

gboolean
vmctl_view_look_up (fuse_req_t request, fuse_ino_t parent, int parent_fd, const char *name,
                    struct fuse_entry_param *entry)
{
  VmctlView *view = fuse_req_userdata (request);
  g_autofree char *path = vmctl_nodes_path (vmctl_view_node (request, parent), name);
  const VmctlStandIn *stand_in = vmctl_guard_stand_in (view->guard, path);

  /* Names are not cached at all, so that a save by rename on the host is never missed. */
  *entry = (struct fuse_entry_param){ .attr_timeout = VMCTL_VIEW_ATTRIBUTE_SECONDS };
  /* Most lookups are of the host's folders, which need no substitute. */
  if (parent_fd >= 0 && vmctl_shadows_find (view->shadows, path) == NULL)
    fstatat (parent_fd, name, &entry->attr, AT_SYMLINK_NOFOLLOW);
  if (stand_in == NULL && !S_ISDIR (entry->attr.st_mode) && !vmctl_view_refresh (view, path))
    return FALSE;

  gboolean is_shadow = vmctl_shadows_find (view->shadows, path) != NULL;

  if (stand_in != NULL)
    entry->attr = stand_in->status;
  else if (is_shadow ? !find_shadow (view, path, &entry->attr)
                     : !find_on_host (view, path, parent_fd, name, &entry->attr))
    return FALSE;
  is_shadow = vmctl_shadows_find (view->shadows, path) != NULL;

  VmctlState now = vmctl_state_of (&entry->attr);
  VmctlNode *node =
      vmctl_nodes_remember (view->nodes, vmctl_view_node (request, parent), name, &entry->attr,
                            is_shadow, !is_shadow && vmctl_view_has_other_links (view, &now));

  if (stand_in != NULL)
    vmctl_nodes_stand_in (node, stand_in->fd);
  else if (S_ISDIR (now.mode))
    vmctl_watcher_add (view->watcher, node, path, now.inode);
  entry->ino = GPOINTER_TO_SIZE (node);
  vmctl_view_disguise (node, &entry->attr);
  mind_descriptors (view);
  return TRUE;
}

static void
view_lookup (fuse_req_t request, fuse_ino_t parent, const char *name)
{
  const VmctlView *view = fuse_req_userdata (request);

  if (vmctl_replay_lookup (view->replay, request, vmctl_view_node (request, parent), name))
    return;

  vmctl_autofd int dir = vmctl_view_open (request, parent);
  struct fuse_entry_param entry;

  vmctl_repositories_refresh (view->guard);
  if (dir >= 0
      && vmctl_view_look_up (request, parent,
                             vmctl_view_node (request, parent)->is_shadow ? -1 : dir, name, &entry))
    fuse_reply_entry (request, &entry);
  else
    vmctl_view_reply (request, FALSE);
}

static void
view_forget (fuse_req_t request, fuse_ino_t inode, uint64_t references)
{
  const VmctlView *view = fuse_req_userdata (request);

  vmctl_nodes_forget (view->nodes, vmctl_view_node (request, inode), references);
  fuse_reply_none (request);
}

static void
view_opendir (fuse_req_t request, fuse_ino_t inode, struct fuse_file_info *file)
{
  vmctl_autofd int place = vmctl_view_open (request, inode);
  Folder folder = { place >= 0 ? vmctl_reopen (place, O_RDONLY | O_DIRECTORY) : -1 };

  if (folder.fd < 0)
    {
      vmctl_view_reply (request, FALSE);
      return;
    }
  folder.listing = g_array_new (FALSE, FALSE, sizeof (Listed));
  folder.names = g_string_chunk_new (NAME_BLOCK);
  vmctl_nodes_opened (vmctl_view_node (request, inode), folder.fd);
  file->fh = GPOINTER_TO_SIZE (g_memdup2 (&folder, sizeof folder));
  fuse_reply_open (request, file);
}

static void
view_releasedir (fuse_req_t request, fuse_ino_t inode, struct fuse_file_info *file)
{
  g_autofree Folder *folder = GSIZE_TO_POINTER (file->fh);

  vmctl_nodes_closed (vmctl_view_node (request, inode), folder->fd);
  g_array_unref (folder->listing);
  g_string_chunk_free (folder->names);
  vmctl_view_reply (request, close (folder->fd) == 0);
}

static void
view_fsyncdir (fuse_req_t request, fuse_ino_t inode, int data_only, struct fuse_file_info *file)
{
  const VmctlView *view = fuse_req_userdata (request);
  const Folder *folder = GSIZE_TO_POINTER (file->fh);

  vmctl_view_reply (request, vmctl_journal_sync (view->journal) && fsync (folder->fd) == 0);
}

static void
add_listed (VmctlView *view, Folder *folder, const char *name, dev_t device, ino_t inode,
            mode_t mode)
{
  Listed listed = { g_string_chunk_insert (folder->names, name),
                    vmctl_nodes_number (view->nodes, device, inode, mode), mode & S_IFMT };

  g_array_append_val (folder->listing, listed);
}

/* @may_be_covered says that the folder has stand-ins or shadows. */
static gboolean
is_listed (VmctlView *view, const char *path, gboolean may_be_covered, int dir,
           const struct dirent64 *entry)
{
  if (g_str_equal (entry->d_name, ".") || g_str_equal (entry->d_name, ".."))
    return TRUE;
  return !(may_be_covered
           && (vmctl_shadows_find (view->shadows, path) != NULL
               || g_str_equal (path, VMCTL_AREA_HELD)
               || vmctl_guard_stand_in (view->guard, path) != NULL))
         && (vmctl_guard_lists (view->guard, path, dir, entry)
             || vmctl_view_show_committed (view, path));
}

static void
list_shadows (VmctlView *view, const char *path, Folder *folder)
{
  g_autoptr (GPtrArray) names = vmctl_view_list_shadows (view, path);
  struct stat status;

  VMCTL_FOREACH (const char, name, names)
    {
      g_autofree char *inner = vmctl_path (path, name);

      if (find_shadow (view, inner, &status))
        add_listed (view, folder, name, status.st_dev, status.st_ino, status.st_mode);
    }
}

static void
list_stand_ins (VmctlView *view, const char *path, Folder *folder)
{
  VMCTL_FOREACH_PAIR (key, value, view->guard->stand_ins)
    {
      const VmctlStandIn *stand_in = value;
      const char *name = strrchr (stand_in->path, '/') + 1;

      if (g_str_has_prefix (stand_in->path, path) && name == stand_in->path + strlen (path) + 1)
        add_listed (view, folder, name, stand_in->status.st_dev, stand_in->status.st_ino,
                    stand_in->status.st_mode);
    }
}

/* Lists the host's folder at @own, which is open as @dir. */
static gboolean
list_hosts (VmctlView *view, const char *own, int dir, Folder *folder)
{
  g_autofree char *block = g_malloc (LISTING_BLOCK);
  struct stat status;
  ssize_t count = 0;
  g_autoptr (GString) path = g_string_append (g_string_new (own), *own != '\0' ? "/" : "");
  gsize own_length = path->len;
  g_autofree char *folded = vmctl_fold_path (own);
  /* Every folder above a stand-in is an anchor. */
  gboolean may_be_covered = *own == '\0' || g_hash_table_contains (view->guard->anchors, folded)
                            || vmctl_shadows_any_below (view->shadows, own);

  if (fstat (dir, &status) < 0 || lseek (dir, 0, SEEK_SET) < 0)
    return FALSE;
  while ((count = getdents64 (dir, block, LISTING_BLOCK)) > 0)
    for (ssize_t at = 0; at < count;)
      {
        const struct dirent64 *entry = (const void *) (block + at);

        g_string_append (g_string_truncate (path, own_length), entry->d_name);
        if (is_listed (view, path->str, may_be_covered, dir, entry))
          add_listed (view, folder, entry->d_name, status.st_dev, entry->d_ino,
                      DTTOIF (entry->d_type));
        at += entry->d_reclen;
      }
  return count == 0;
}

static gboolean
read_listing (VmctlView *view, const VmctlNode *node, Folder *folder)
{
  g_autofree char *path = vmctl_nodes_path (node, NULL);
  vmctl_autofd int hosts =
      node->is_shadow ? vmctl_open_beneath (view->root, path, O_RDONLY | O_DIRECTORY) : -1;

  g_array_set_size (folder->listing, 0);
  g_string_chunk_clear (folder->names);
  list_shadows (view, path, folder);
  list_stand_ins (view, path, folder);
  if (!node->is_shadow || hosts >= 0)
    return list_hosts (view, path, node->is_shadow ? hosts : folder->fd, folder);
  add_listed (view, folder, ".", 0, node->shown, S_IFDIR);
  add_listed (view, folder, "..", 0, node->parent->shown, S_IFDIR);
  return TRUE;
}

static void
view_readdir (fuse_req_t request, fuse_ino_t inode, size_t size, off_t offset,
              struct fuse_file_info *file)
{
  Folder *folder = GSIZE_TO_POINTER (file->fh);
  g_autofree char *reply = g_malloc (size);
  size_t used = 0;

  if ((offset == 0 || folder->listing->len == 0)
      && !read_listing (fuse_req_userdata (request), vmctl_view_node (request, inode), folder))
    {
      vmctl_view_reply (request, FALSE);
      return;
    }
  for (off_t at = offset; at >= 0 && at < folder->listing->len; at++)
    {
      const Listed *listed = &g_array_index (folder->listing, Listed, at);
      size_t length = fuse_add_direntry (
          request, reply + used, size - used, listed->name,
          &(struct stat){ .st_ino = listed->number, .st_mode = listed->type }, at + 1);

      if (length > size - used)
        break;
      used += length;
    }
  fuse_reply_buf (request, reply, used);
}

void
vmctl_view_add_lookup_operations (struct fuse_lowlevel_ops *operations)
{
  operations->lookup = view_lookup;
  operations->forget = view_forget;
  operations->opendir = view_opendir;
  operations->releasedir = view_releasedir;
  operations->fsyncdir = view_fsyncdir;
  operations->readdir = view_readdir;
}
