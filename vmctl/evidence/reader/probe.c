/* vmctl-disk-probe: walks two mounted file systems inside libguestfs's appliance, where a call from
 * outside for each file would take minutes. It is static, and writes on a scratch disk.
 *
 * usage: vmctl-disk-probe MARK compare|patch|PATH PATTERN... -- PART...
 *
 * The scratch disk is the one that begins with MARK. /clean and /session are the file systems, and
 * /written is the map of written clusters if both are ext4 on a whole disk. */
#include "evidence/reader/walk.h"

#include <dirent.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/fiemap.h>
#include <linux/fs.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/xattr.h>
#include <unistd.h>

#define EXTENTS_AT_ONCE 64

static bool has_written_map; /* Without the map, a file's place on the disk is of no use. */

/* Unless a call @succeeded, makes errno the node's problem. */
static bool
check (Node *node, bool succeeded)
{
  if (!succeeded)
    node->problem = strerror (errno);
  return succeeded;
}

static bool
open_node (Node *node)
{
  if (node->fd < 0)
    node->fd = openat (node->parent->fd, node->name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
  return check (node, node->fd >= 0);
}

static void
read_attributes (Node *node, const struct statx *status)
{
  static char names[XATTR_LIST_MAX];
  static char value[XATTR_SIZE_MAX];
  VmctlBuffer found = { 0 };
  /* Asking for the size first spares the kernel an allocation of 64K for each file. */
  ssize_t length = llistxattr (node->name, NULL, 0);

  if (length > 0)
    length = llistxattr (node->name, names, sizeof names);
  check (node, length >= 0 || errno == ENOTSUP);
  for (ssize_t at = 0; at < length; at += (ssize_t) strlen (names + at) + 1)
    {
      ssize_t size = lgetxattr (node->name, names + at, value, sizeof value);

      if (check (node, size >= 0))
        node_note_attribute (&found, names + at, value, (size_t) size);
    }
  node_note_locks (&found, status->stx_attributes & STATX_ATTR_IMMUTABLE,
                   status->stx_attributes & STATX_ATTR_APPEND);
  node_set_attributes (node, &found);
}

/* @name is relative to the current folder. */
static Node
describe (Node *parent, const char *name)
{
  Node node = { strdup (name), .fd = -1, .parent = parent };
  char target[PATH_MAX];
  struct statx status;

  if (!check (&node, statx (AT_FDCWD, name, AT_SYMLINK_NOFOLLOW, STATX_BASIC_STATS, &status) == 0))
    return node;
  node.mode = status.stx_mode;
  node.uid = status.stx_uid;
  node.gid = status.stx_gid;
  node.size = S_ISCHR (node.mode) || S_ISBLK (node.mode)
                  ? makedev (status.stx_rdev_major, status.stx_rdev_minor)
                  : status.stx_size;
  node.mtime = MICROSECONDS (status.stx_mtime.tv_sec, status.stx_mtime.tv_nsec);
  node.ctime = MICROSECONDS (status.stx_ctime.tv_sec, status.stx_ctime.tv_nsec);
  if (S_ISLNK (node.mode))
    {
      ssize_t length = readlink (name, target, sizeof target);

      node.target = strndup (target, check (&node, length >= 0) ? (size_t) length : 0);
    }
  read_attributes (&node, &status);
  return node;
}

static void
list_folder (Tree *tree, Node *folder, VmctlBuffer *nodes)
{
  if (!open_node (folder) || !check (folder, fchdir (folder->fd) == 0))
    return;

  DIR *entries = opendir (".");

  while (check (folder, entries != NULL))
    {
      errno = 0;

      const struct dirent *entry = readdir (entries);

      if (entry == NULL)
        {
          check (folder, errno == 0);
          closedir (entries);
          return;
        }
      if (strchr (entry->d_name, '/') != NULL)
        folder->problem = "a name in it holds a slash";
      else if (strcmp (entry->d_name, ".") != 0 && strcmp (entry->d_name, "..") != 0)
        {
          Node node = describe (folder, entry->d_name);

          vmctl_buffer_append (nodes, &node, sizeof node);
        }
    }
}

static void
map_extents (Node *file)
{
  static union
  {
    struct fiemap map;
    char space[sizeof (struct fiemap) + EXTENTS_AT_ONCE * sizeof (struct fiemap_extent)];
  } request;
  const struct fiemap_extent *extents = (const void *) (request.space + sizeof request.map);

  for (uint64_t offset = 0; offset < file->size;)
    {
      request.map =
          (struct fiemap){ offset, file->size - offset, .fm_extent_count = EXTENTS_AT_ONCE };
      if (!check (file, ioctl (file->fd, FS_IOC_FIEMAP, &request) == 0)
          || request.map.fm_mapped_extents == 0)
        return;
      for (const struct fiemap_extent *extent = extents;
           extent < extents + request.map.fm_mapped_extents; extent++)
        {
          bool plain =
              (extent->fe_flags & ~(unsigned) (FIEMAP_EXTENT_LAST | FIEMAP_EXTENT_MERGED)) == 0;

          if (!(extent->fe_flags & FIEMAP_EXTENT_UNWRITTEN))
            node_add_run (file, (Run){ extent->fe_logical, extent->fe_length,
                                       plain ? extent->fe_physical : 0 });
          offset = extent->fe_logical + extent->fe_length;
        }
    }
}

static void
map_file (Tree *tree, Node *file)
{
  if (!open_node (file))
    return;
  if (has_written_map)
    {
      map_extents (file);
      return;
    }
  for (off_t end = 0; (uint64_t) end < file->size;)
    {
      off_t start = lseek (file->fd, end, SEEK_DATA);

      if (start < 0 && errno == ENXIO)
        return;
      if (!check (file, start >= 0 && (end = lseek (file->fd, start, SEEK_HOLE)) > start))
        return;
      node_add_run (file, (Run){ (uint64_t) start, (uint64_t) (end - start) });
    }
}

static void
read_piece (Tree *tree, Node *file, const Run *piece, char *bytes)
{
  errno = EIO;
  check (file,
         pread (file->fd, bytes, piece->length, (off_t) piece->offset) == (ssize_t) piece->length);
}

static Tree
open_tree (const char *path)
{
  Tree tree = { describe (NULL, path), list_folder, map_file, read_piece };

  tree.root.fd = open (path, O_RDONLY | O_DIRECTORY);
  if (tree.root.fd < 0)
    err (1, "%s", path);
  return tree;
}

/* The appliance's kernel numbers its disks in any order. */
static FILE *
open_scratch (const char *mark)
{
  for (char device[] = "/dev/sda"; device[7] <= 'h'; device[7]++)
    {
      FILE *disk = fopen (device, "r");
      char start[128] = "";
      bool found =
          disk != NULL && fgets (start, sizeof start, disk) != NULL && strcmp (start, mark) == 0;

      if (disk != NULL)
        fclose (disk);
      if (found && (disk = fopen (device, "r+")) != NULL)
        return disk;
    }
  errx (1, "the scratch disk is missing");
}

static void
send_record (WalkRecord record, VmctlBytes payload, void *scratch)
{
  vmctl_autobuffer VmctlBuffer frame = { 0 };

  vmctl_frame_append (&frame, &(VmctlFrame){ VMCTL_FRAME_DATA, record, payload });
  if (fwrite (frame.memory, frame.end, 1, scratch) != 1)
    err (1, "there is too much to report");
}

int
main (int argc, char **argv)
{
  static char block[1 << 20];
  vmctl_autobuffer VmctlBuffer written = { 0 };
  int map = open ("/written", O_RDONLY);

  if (argc < 3)
    errx (2, "only vmctl runs this");
  has_written_map = map >= 0;
  for (ssize_t count = 0; map >= 0 && (count = read (map, block, sizeof block)) > 0;)
    vmctl_buffer_append (&written, block, (size_t) count);
  /* Each folder on the way down stays open, on both sides. */
  setrlimit (RLIMIT_NOFILE, &(struct rlimit){ 2 * PATH_MAX, 2 * PATH_MAX });

  char **end = argv + 3;

  while (*end != NULL && strcmp (*end, PART_END) != 0)
    end++;

  Part *parts = parts_parse (end + (*end != NULL));
  FILE *scratch = open_scratch (argv[1]);
  WalkJob job = { strchr (argv[2], '/') != NULL ? argv[2] : NULL,
                  strcmp (argv[2], "patch") == 0,
                  (const char *const *) argv + 3,
                  vmctl_buffer_bytes (&written),
                  send_record,
                  scratch,
                  parts };
  Tree clean = open_tree ("/clean");
  Tree session = open_tree ("/session");

  *end = NULL;
  setvbuf (scratch, block, _IOFBF, sizeof block);
  walk_run (&job, &clean, &session);
  if (fflush (scratch) != 0 || fsync (fileno (scratch)) != 0)
    err (1, "there is too much to report");
  free (parts);
  return 0;
}
