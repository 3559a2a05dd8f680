/* Finds all the file systems that an image's system mounts, so that no file is left behind. */
#include "template/importer/importer.h"

#include <mntent.h>
#include <stdio.h>

#define BY_PARTITION_ID "PARTUUID="

/* Not FAT, which holds only the boot loader. */
static const char *const system_types[] = { "ext2", "ext3", "ext4", "xfs", "btrfs", "auto", NULL };

static const char *
look_up (char **pairs, const char *key)
{
  for (; pairs != NULL && *pairs != NULL; pairs += 2)
    if (g_str_equal (pairs[0], key))
      return pairs[1];
  return NULL;
}

/* Older versions of libguestfs don't know this way to name a device. */
static char *
find_partition (guestfs_h *appliance, const char *id)
{
  g_auto (GStrv) partitions = guestfs_list_partitions (appliance);

  for (GStrv each = partitions; each != NULL && *each != NULL; each++)
    {
      g_auto (GStrv) facts = guestfs_blkid (appliance, *each);
      const char *its = look_up (facts, "PART_ENTRY_UUID");

      if (its != NULL && g_ascii_strcasecmp (its, id) == 0)
        return g_strdup (*each);
    }
  return NULL;
}

static void
add_entry (guestfs_h *appliance, const struct mntent *entry, char **known, GTree *mounts)
{
  if (g_str_equal (entry->mnt_dir, "/") || !g_strv_contains (system_types, entry->mnt_type)
      || hasmntopt (entry, "noauto") != NULL)
    return;

  g_autofree char *device =
      g_str_has_prefix (entry->mnt_fsname, BY_PARTITION_ID)
          ? find_partition (appliance, entry->mnt_fsname + strlen (BY_PARTITION_ID))
          : g_strdup (look_up (known, entry->mnt_dir));

  /* The inspection passes on a path that it can't place. */
  g_autofree char *present = device != NULL ? guestfs_mountable_device (appliance, device) : NULL;

  if (present != NULL)
    g_tree_insert (mounts, g_strdup (entry->mnt_dir), g_steal_pointer (&device));
  else if (hasmntopt (entry, "nofail") == NULL)
    importer_fail (
        "its %s is on %s, which is not in the image\nTake an image that holds the whole system.",
        entry->mnt_dir, entry->mnt_fsname);
}

/* So a folder comes before those in it. */
static int
compare_paths (gconstpointer one, gconstpointer other, gpointer data)
{
  return strcmp (one, other);
}

GTree *
mounts_find (guestfs_h *appliance, const char *root)
{
  GTree *mounts = g_tree_new_full (compare_paths, NULL, g_free, g_free);
  g_auto (GStrv) known = guestfs_inspect_get_mountpoints (appliance, root);

  mounts_mount (appliance, root, mounts, "");

  g_autofree char *text = guestfs_cat (appliance, "/etc/fstab");
  FILE *table = text != NULL ? fmemopen (text, strlen (text), "r") : NULL;

  for (const struct mntent *entry = NULL; table != NULL && (entry = getmntent (table)) != NULL;)
    add_entry (appliance, entry, known, mounts);
  if (table != NULL)
    fclose (table);
  importer_require (appliance, guestfs_umount_all (appliance) == 0, "can't unmount it");
  return mounts;
}

static void
mount_one (guestfs_h *appliance, const char *device, const char *top, const char *folder)
{
  g_autofree char *path = g_strconcat (top, folder, NULL);
  g_autofree char *what = g_strdup_printf ("can't mount its %s", folder);

  importer_require (appliance, guestfs_mount_options (appliance, "noatime", device, path) == 0,
                    what);
}

void
mounts_mount (guestfs_h *appliance, const char *root, GTree *mounts, const char *top)
{
  mount_one (appliance, root, top, "/");
  for (GTreeNode *node = g_tree_node_first (mounts); node != NULL; node = g_tree_node_next (node))
    mount_one (appliance, g_tree_node_value (node), top, g_tree_node_key (node));
}
