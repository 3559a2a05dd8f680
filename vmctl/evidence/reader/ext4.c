/* An ext4 file system as a tree. It repairs nothing and guesses nothing: whatever a kernel might
 * read differently is a problem, and is left to the guestfs engine, which runs a kernel. */
#include "evidence/reader/ext4.h"

#include <sys/stat.h>
#include <sys/sysmacros.h>

#include <ext2fs/ext2fs.h>

#define MAX_INODE_SIZE 1024
#define READABLE_FEATURES                                                                          \
  (EXT2_FEATURE_INCOMPAT_FILETYPE | EXT2_FEATURE_INCOMPAT_META_BG | EXT3_FEATURE_INCOMPAT_EXTENTS  \
   | EXT4_FEATURE_INCOMPAT_64BIT | EXT4_FEATURE_INCOMPAT_FLEX_BG | EXT4_FEATURE_INCOMPAT_CSUM_SEED \
   | EXT4_FEATURE_INCOMPAT_LARGEDIR)
#define MAX_GROUPS (1u << 17)

typedef struct
{
  Tree tree;
  struct struct_io_channel channel;
  Ext4ReadFunc read;
  gpointer data;
  void (*on_problem) (const char *problem);
  ext2_filsys fs;
  GHashTable *folders; /* For each folder's inode, the parent and name where it was first met. */
  gboolean failed;
} Ext4;

typedef union
{
  struct ext2_inode small;
  struct ext2_inode_large large;
  char bytes[MAX_INODE_SIZE];
} Inode;

/* What libext2fs's callbacks get. */
typedef struct
{
  Ext4 *ext4;
  Node *node;
  VmctlBuffer *nodes;
} Visit;

static gboolean
require (Ext4 *ext4, gboolean holds, const char *otherwise)
{
  if (!holds && !ext4->failed && ext4->on_problem != NULL)
    ext4->on_problem (otherwise);
  ext4->failed |= !holds;
  return holds;
}

static gboolean
check (Ext4 *ext4, errcode_t code)
{
  return code == 0 || require (ext4, FALSE, error_message (code));
}

/* libext2fs passes only a name, so the name is the address of the Ext4, in decimal. */
static errcode_t
channel_open (const char *name, int flags, io_channel *channel)
{
  *channel = &((Ext4 *) (guintptr) g_ascii_strtoull (name, NULL, 10))->channel;
  return 0;
}

static errcode_t
channel_rest (io_channel channel)
{
  return 0;
}

static errcode_t
channel_set_block_size (io_channel channel, int size)
{
  channel->block_size = size;
  return 0;
}

/* A positive @count is in blocks, and a negative one in bytes. */
static errcode_t
channel_read64 (io_channel channel, unsigned long long block, int count, void *bytes)
{
  Ext4 *ext4 = channel->private_data;
  gsize size = count < 0 ? (gsize) -count : (gsize) count * (gsize) channel->block_size;

  return block < G_MAXINT64 / EXT2_MAX_BLOCK_SIZE
                 && ext4->read (block * (unsigned) channel->block_size, bytes, size, ext4->data)
             ? 0
             : EXT2_ET_SHORT_READ;
}

static errcode_t
channel_read (io_channel channel, unsigned long block, int count, void *bytes)
{
  return channel_read64 (channel, block, count, bytes);
}

static errcode_t
channel_refuse (io_channel channel, unsigned long block, int count, const void *bytes)
{
  return EXT2_ET_RO_FILSYS;
}

static struct struct_io_manager manager = {
  .magic = EXT2_ET_MAGIC_IO_MANAGER,
  .name = "vmctl",
  .open = channel_open,
  .close = channel_rest,
  .set_blksize = channel_set_block_size,
  .read_blk = channel_read,
  .write_blk = channel_refuse,
  .flush = channel_rest,
  .read_blk64 = channel_read64,
};

static gboolean
read_inode (Ext4 *ext4, const Node *node, Inode *inode)
{
  return !ext4->failed
         && check (ext4, ext2fs_read_inode_full (ext4->fs, (ext2_ino_t) node->inode, &inode->small,
                                                 EXT2_INODE_SIZE (ext4->fs->super)));
}

static int
add_block (ext2_filsys fs, blk64_t *block, e2_blkcnt_t index, blk64_t parent, int place, void *file)
{
  node_add_run (file,
                (Run){ (guint64) index * fs->blocksize, fs->blocksize, *block * fs->blocksize });
  return 0;
}

static void
map_extents (Ext4 *ext4, Node *file, Inode *inode)
{
  ext2_extent_handle_t handle = NULL;
  struct ext2fs_extent extent;
  guint64 size = ext4->fs->blocksize;
  errcode_t code = ext2fs_extent_open2 (ext4->fs, (ext2_ino_t) file->inode, &inode->small, &handle);

  for (int step = EXT2_EXTENT_ROOT; code == 0 && file->problem == NULL
                                    && (code = ext2fs_extent_get (handle, step, &extent)) == 0;
       step = EXT2_EXTENT_NEXT)
    if ((extent.e_flags & EXT2_EXTENT_FLAGS_LEAF)
        && require (ext4,
                    extent.e_pblk > 0
                        && extent.e_pblk + extent.e_len <= ext2fs_blocks_count (ext4->fs->super),
                    "an extent lies outside the disk")
        && !(extent.e_flags & EXT2_EXTENT_FLAGS_UNINIT))
      node_add_run (file, (Run){ extent.e_lblk * size, extent.e_len * size, extent.e_pblk * size });
  check (ext4, code == EXT2_ET_EXTENT_NO_NEXT ? 0 : code);
  ext2fs_extent_free (handle);
}

static void
map_file (Tree *tree, Node *file)
{
  Ext4 *ext4 = (Ext4 *) tree;
  Inode inode;

  if (!read_inode (ext4, file, &inode))
    return;
  if (inode.small.i_flags & EXT4_EXTENTS_FL)
    map_extents (ext4, file, &inode);
  else
    check (ext4, ext2fs_block_iterate3 (ext4->fs, (ext2_ino_t) file->inode,
                                        BLOCK_FLAG_READ_ONLY | BLOCK_FLAG_DATA_ONLY, NULL,
                                        add_block, file));
  require (ext4, file->problem == NULL, "a file's extents overlap");
}

static void
read_piece (Tree *tree, Node *file, const Run *piece, char *bytes)
{
  Ext4 *ext4 = (Ext4 *) tree;

  require (ext4, ext4->read (piece->physical, bytes, piece->length, ext4->data),
           "a file's blocks can't be read");
}

static int
note_attribute (char *name, char *value, size_t size, void *found)
{
  node_note_attribute (found, name, value, size);
  return 0;
}

static void
read_attributes (Ext4 *ext4, Node *node, const Inode *inode)
{
  gsize inode_size = EXT2_INODE_SIZE (ext4->fs->super);
  gsize end = inode_size > EXT2_GOOD_OLD_INODE_SIZE
                  ? EXT2_GOOD_OLD_INODE_SIZE + (gsize) inode->large.i_extra_isize
                  : inode_size;
  struct ext2_xattr_handle *handle = NULL;
  VmctlBuffer found = { 0 };
  guint32 start[2] = { 0 };

  /* Most files have no attributes, or a header with nothing behind it. */
  if (end + sizeof start <= inode_size)
    memcpy (start, inode->bytes + end, sizeof start);
  node_note_locks (&found, inode->small.i_flags & EXT2_IMMUTABLE_FL,
                   inode->small.i_flags & EXT2_APPEND_FL);
  if (((start[0] == EXT2_EXT_ATTR_MAGIC && start[1] != 0)
       || ext2fs_file_acl_block (ext4->fs, &inode->small) != 0)
      && check (ext4, ext2fs_xattrs_open (ext4->fs, (ext2_ino_t) node->inode, &handle)))
    {
      if (check (ext4, ext2fs_xattrs_read (handle)))
        ext2fs_xattrs_iterate (handle, note_attribute, &found);
      ext2fs_xattrs_close (&handle);
    }
  node_set_attributes (node, &found);
}

/* A large inode has a second word for each time: nanoseconds, above two more bits of seconds. */
static void
read_times (Ext4 *ext4, Node *node, const Inode *inode)
{
  gboolean is_large =
      EXT2_INODE_SIZE (ext4->fs->super) > EXT2_GOOD_OLD_INODE_SIZE
      && inode_includes (EXT2_GOOD_OLD_INODE_SIZE + (gsize) inode->large.i_extra_isize,
                         i_mtime_extra);
  guint32 seconds[] = { inode->small.i_mtime, inode->small.i_ctime };
  guint32 extra[] = { is_large ? inode->large.i_mtime_extra : 0,
                      is_large ? inode->large.i_ctime_extra : 0 };

  for (int i = 0; i < 2; i++)
    *(i == 0 ? &node->mtime : &node->ctime) =
        MICROSECONDS ((gint32) seconds[i] + ((gint64) (extra[i] & EXT4_EPOCH_MASK) << 32),
                      extra[i] >> EXT4_EPOCH_BITS);
}

static void
read_target (Ext4 *ext4, Node *link, Inode *inode)
{
  char target[PATH_MAX] = "";

  if (!require (ext4, link->size > 0 && link->size < sizeof target,
                "a link has an impossible length"))
    return;
  if (link->size < sizeof inode->small.i_block)
    memcpy (target, inode->small.i_block, link->size);
  else
    {
      map_file (&ext4->tree, link);
      tree_read (&ext4->tree, link, 0, target, link->size);
      vmctl_buffer_clear (&link->runs);
    }
  link->target = strdup (target);
}

static void
describe (Ext4 *ext4, Node *node)
{
  Inode inode;

  if (!read_inode (ext4, node, &inode))
    return;
  node->mode = inode.small.i_mode;
  node->uid = (guint32) inode_uid (inode.small);
  node->gid = (guint32) inode_gid (inode.small);
  node->size = EXT2_I_SIZE (&inode.small);
  read_times (ext4, node, &inode);
  if (!require (ext4,
                inode.small.i_links_count > 0 && (node->mode & S_IFMT) != 0
                    && node->size <= G_MAXINT64
                    && !(inode.small.i_flags & (EXT4_INLINE_DATA_FL | EXT4_ENCRYPT_FL)),
                "a name leads to an inode that is free or invalid"))
    return;
  if (S_ISCHR (node->mode) || S_ISBLK (node->mode))
    node->size = inode.small.i_block[0] != 0 ? inode.small.i_block[0] : inode.small.i_block[1];
  if (S_ISLNK (node->mode))
    read_target (ext4, node, &inode);
  read_attributes (ext4, node, &inode);
}

/* A second way to a folder is a loop, or would multiply the walk. */
static void
note_folder (Ext4 *ext4, const Node *folder)
{
  gpointer key = GUINT_TO_POINTER (folder->inode);
  const char *known = g_hash_table_lookup (ext4->folders, key);
  char *place = g_strdup_printf ("%" G_GUINT64_FORMAT "/%s",
                                 folder->parent != NULL ? folder->parent->inode : 0, folder->name);

  require (ext4, known == NULL || g_str_equal (known, place),
           "a folder has two names, or holds itself");
  g_hash_table_insert (ext4->folders, key, place);
}

static int
add_child (ext2_ino_t folder, int kind, struct ext2_dir_entry *entry, int offset, int size,
           char *block, void *data)
{
  const Visit *visit = data;
  gsize length = (gsize) ext2fs_dirent_name_len (entry);
  Node node = { strndup (entry->name, length), .fd = -1, .inode = entry->inode,
                .parent = visit->node };
  gboolean is_dots = g_str_equal (node.name, ".") || g_str_equal (node.name, "..");

  require (visit->ext4,
           length > 0 && strlen (node.name) == length && strchr (node.name, '/') == NULL
               && is_dots == (kind != DIRENT_OTHER_FILE),
           "a folder holds an invalid name");
  if (!is_dots)
    describe (visit->ext4, &node);
  if (S_ISDIR (node.mode))
    note_folder (visit->ext4, &node);
  if (is_dots || visit->ext4->failed)
    node_clear (&node);
  else
    vmctl_buffer_append (visit->nodes, &node, sizeof node);
  return visit->ext4->failed ? DIRENT_ABORT : 0;
}

static void
list_folder (Tree *tree, Node *folder, VmctlBuffer *nodes)
{
  Ext4 *ext4 = (Ext4 *) tree;

  if (!ext4->failed)
    check (ext4, ext2fs_dir_iterate2 (ext4->fs, (ext2_ino_t) folder->inode, 0, NULL, add_child,
                                      &(Visit){ ext4, folder, nodes }));
}

/* This comes first, since libext2fs allocates memory by the sizes in the superblock. */
static gboolean
check_superblock (Ext4 *ext4)
{
  struct ext2_super_block super;

  return require (ext4,
                  ext4->read (SUPERBLOCK_OFFSET, (char *) &super, sizeof super, ext4->data)
                      && super.s_magic == EXT2_SUPER_MAGIC,
                  "it is not an ext4 file system")
         && require (ext4, !ext2fs_has_feature_journal_needs_recovery (&super),
                     "its journal has not been replayed")
         && require (ext4, (super.s_state & EXT2_VALID_FS) && !(super.s_state & EXT2_ERROR_FS),
                     "it is marked as unclean")
         && require (ext4,
                     (super.s_feature_incompat & ~(guint32) READABLE_FEATURES) == 0
                         && EXT2_INODE_SIZE (&super) <= MAX_INODE_SIZE,
                     "it has unusual features")
         && require (ext4,
                     super.s_blocks_per_group > 0
                         && ext2fs_blocks_count (&super) / super.s_blocks_per_group <= MAX_GROUPS,
                     "it claims an impossible size");
}

Tree *
ext4_tree_open (Ext4ReadFunc read, gpointer data, void (*on_problem) (const char *problem))
{
  Ext4 *ext4 = g_new0 (Ext4, 1);
  g_autofree char *name = g_strdup_printf ("%" G_GUINTPTR_FORMAT, (guintptr) ext4);

  *ext4 = (Ext4){
    { { strdup (""), .fd = -1, .inode = EXT2_ROOT_INO }, list_folder, map_file, read_piece },
    { .magic = EXT2_ET_MAGIC_IO_CHANNEL,
      .manager = &manager,
      .block_size = SUPERBLOCK_SIZE,
      .refcount = 1,
      .private_data = ext4 },
    read,
    data,
    on_problem,
    NULL,
    g_hash_table_new_full (NULL, NULL, NULL, g_free),
  };
  initialize_ext2_error_table ();
  if (check_superblock (ext4)
      && check (ext4, ext2fs_open2 (name, NULL, EXT2_FLAG_64BITS, 0, 0, &manager, &ext4->fs))
      && check (ext4, ext2fs_check_desc (ext4->fs)))
    {
      for (dgrp_t group = 0; group < ext4->fs->group_desc_count; group++)
        require (ext4, ext2fs_group_desc_csum_verify (ext4->fs, group),
                 "a block group's checksum is wrong");
      describe (ext4, &ext4->tree.root);
      note_folder (ext4, &ext4->tree.root);
      require (ext4, S_ISDIR (ext4->tree.root.mode), "its top is not a folder");
    }
  if (!ext4->failed)
    return &ext4->tree;
  ext4_tree_free (&ext4->tree);
  return NULL;
}

void
ext4_tree_free (Tree *tree)
{
  Ext4 *ext4 = (Ext4 *) tree;

  if (ext4->fs != NULL)
    ext2fs_free (ext4->fs);
  node_clear (&tree->root);
  g_hash_table_unref (ext4->folders);
  g_free (ext4);
}

gint64
ext4_tree_count_unowned (Tree *tree, Tree *before, VmctlBytes written)
{
  Ext4 *ext4 = (Ext4 *) tree;
  Ext4 *clean = (Ext4 *) before;
  guint64 size = ext4->fs->blocksize;
  guint64 end = MIN (ext2fs_blocks_count (ext4->fs->super) * size, written.size * 8 * CLUSTER_SIZE);
  g_autofree char *now = g_malloc (CLUSTER_SIZE);
  g_autofree char *then = g_malloc (CLUSTER_SIZE);
  gint64 count = 0;

  if (ext4->failed || !check (ext4, ext2fs_read_block_bitmap (ext4->fs)))
    return 0;
  for (guint64 cluster = 0; cluster + CLUSTER_SIZE <= end; cluster += CLUSTER_SIZE)
    {
      gboolean is_read = FALSE;

      for (guint64 at = cluster == 0 ? size : 0;
           at < CLUSTER_SIZE && written_overlaps (written, cluster, 1); at += size)
        {
          if (ext2fs_test_block_bitmap2 (ext4->fs->block_map, (cluster + at) / size))
            continue;
          is_read = is_read
                    || (ext4->read (cluster, now, CLUSTER_SIZE, ext4->data)
                        && clean->read (cluster, then, CLUSTER_SIZE, clean->data));
          count += !is_read || memcmp (now + at, then + at, size) != 0;
        }
    }
  return count;
}
