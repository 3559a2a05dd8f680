/* vmctl-import: fits the image's system for vmctl on a throwaway overlay, and then copies it.
 * protocol.h has its usage. */
#include "base/fd.h"
#include "base/files.h"
#include "base/program.h"
#include "evidence/guestfs.h"
#include "template/importer/protocol.h"

#include <mntent.h>
#include <stdio.h>

#define MAX_SCRIPT 65536
#define MAX_BOOT_FILE (512 << 20)

/* In the order in which the drives are added. */
#define NEW_DEVICE "/dev/sdb"
#define BY_PARTITION_ID "PARTUUID="

/* Not FAT, which holds only the boot loader. */
static const char *const system_types[] = { "ext2", "ext3", "ext4", "xfs", "btrfs", "auto", NULL };

static guestfs_h *appliance;
/* From each mount point of the image's system to its device. A folder sorts before those in it. */
static GTree *mounts;

static void
announce (const char *step)
{
  printf ("%c%s\n", IMPORTER_STEP, step);
  fflush (stdout);
}

/* Ends the program. The first line says why, and any others what to do. */
static void G_GNUC_NORETURN G_GNUC_PRINTF (1, 2) fail (const char *format, ...)
{
  va_list args;

  va_start (args, format);
  for (GStrv line = g_strsplit (g_strdup_vprintf (format, args), "\n", -1); *line != NULL; line++)
    printf ("%c%s\n", IMPORTER_PROBLEM, *line);
  va_end (args);
  fflush (stdout);
  _exit (1);
}

/* Fails with libguestfs's own reason. */
static void
require (gboolean succeeded, const char *what)
{
  if (!succeeded)
    fail ("%s: %s", what, guestfs_last_error (appliance));
}

static char *
find_root (void)
{
  g_auto (GStrv) roots = guestfs_inspect_os (appliance);

  require (roots != NULL, "can't inspect it");
  if (roots[0] == NULL)
    fail ("it holds no operating system\nGive a qcow2 or raw disk. Unpack a compressed "
          "file first, and turn other formats into qcow2 with `qemu-img convert`.");
  if (roots[1] != NULL)
    fail ("it holds several operating systems\nTake an image with one.");

  g_autofree char *type = guestfs_inspect_get_type (appliance, roots[0]);
  g_autofree char *processor = guestfs_inspect_get_arch (appliance, roots[0]);

  require (type != NULL && processor != NULL, "can't inspect it");
  if (!g_str_equal (type, "linux")
      || !g_strv_contains (VMCTL_ARGV ("x86_64", "unknown"), processor))
    fail ("it holds %s for %s\nTake an image of Linux for x86-64 (amd64).", type, processor);
  return g_strdup (roots[0]);
}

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
find_partition (const char *id)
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
add_entry (const struct mntent *entry, char **known)
{
  if (g_str_equal (entry->mnt_dir, "/") || !g_strv_contains (system_types, entry->mnt_type)
      || hasmntopt (entry, "noauto") != NULL)
    return;

  g_autofree char *device = g_str_has_prefix (entry->mnt_fsname, BY_PARTITION_ID)
                                ? find_partition (entry->mnt_fsname + strlen (BY_PARTITION_ID))
                                : g_strdup (look_up (known, entry->mnt_dir));

  /* The inspection passes on a path that it can't place. */
  g_autofree char *present = device != NULL ? guestfs_mountable_device (appliance, device) : NULL;

  if (present != NULL)
    g_tree_insert (mounts, g_strdup (entry->mnt_dir), g_steal_pointer (&device));
  else if (hasmntopt (entry, "nofail") == NULL)
    fail ("its %s is on %s, which is not in the image\nTake an image that holds the whole system.",
          entry->mnt_dir, entry->mnt_fsname);
}

/* Mounts each device at its folder below @top, which is "" or a mount point. */
static void
mount_all (const char *top)
{
  for (GTreeNode *node = g_tree_node_first (mounts); node != NULL; node = g_tree_node_next (node))
    {
      const char *folder = g_tree_node_key (node);
      g_autofree char *path = g_strconcat (top, folder, NULL);

      if (guestfs_mount_options (appliance, "noatime", g_tree_node_value (node), path) != 0)
        fail ("can't mount its %s: %s", folder, guestfs_last_error (appliance));
    }
}

/* Finds all the file systems that the image's system mounts, so that no file is left behind. */
static void
find_mounts (void)
{
  char *root = find_root ();
  g_auto (GStrv) known = guestfs_inspect_get_mountpoints (appliance, root);

  mounts = g_tree_new ((GCompareFunc) strcmp);
  g_tree_insert (mounts, g_strdup ("/"), root);
  mount_all ("");

  g_autofree char *text = guestfs_cat (appliance, "/etc/fstab");
  g_autoptr (FILE) table = text != NULL ? fmemopen (text, strlen (text), "r") : NULL;

  for (const struct mntent *entry = NULL; table != NULL && (entry = getmntent (table)) != NULL;)
    add_entry (entry, known);
  require (guestfs_umount_all (appliance) == 0, "can't unmount it");
}

/* Runs a script with the image's own shell and programs. Gives what it printed. */
static char *
run_script (const char *name, const char *task, char **arguments)
{
  g_autofree char *path = vmctl_path (IMPORTER_IN, name);
  g_autoptr (GString) script = vmctl_read_file (path, MAX_SCRIPT, NULL);
  g_autoptr (GStrvBuilder) builder = g_strv_builder_new ();

  if (script == NULL)
    fail ("can't read %s\nInstall vmctl again.", name);
  g_strv_builder_add_many (builder, "/bin/sh", "-c", script->str, name, task, NULL);
  if (arguments != NULL)
    g_strv_builder_addv (builder, (const char **) arguments);

  g_auto (GStrv) argv = g_strv_builder_end (builder);
  char *output = guestfs_command (appliance, argv);
  const char *why = output == NULL ? guestfs_last_error (appliance) : NULL;

  if (why != NULL)
    fail ("%s", why + (g_str_has_prefix (why, "command: ") ? strlen ("command: ") : 0));
  return output;
}

static void
add_file (const char *source, const char *path)
{
  require (guestfs_upload (appliance, source, path) == 0
               && guestfs_chmod (appliance, 0644, path) == 0,
           "can't add vmctl's files");
}

static void
keep_boot_file (const char *path, const char *result)
{
  if (guestfs_filesize (appliance, path) > MAX_BOOT_FILE)
    fail ("its %s is too large to boot with\nTake another image.", path);
  require (guestfs_download (appliance, path, result) == 0, "can't read its kernel");
}

static void
keep_list (const char *task)
{
  g_autofree char *text = run_script ("vmctl-fitroot", task, NULL);
  g_autofree char *path = g_strdup_printf (IMPORTER_OUT "/%s.txt", task);
  FILE *file = fopen (path, "we");

  if (file == NULL || fputs (text, file) < 0 || fclose (file) != 0)
    fail ("can't keep the list of its %s: %s", task, g_strerror (errno));
}

static void
fit (void)
{
  g_autofree char *output = run_script ("vmctl-adoptroot", NULL, NULL);
  g_auto (GStrv) lines = g_strsplit (g_strchomp (output), "\n", -1);

  if (g_strv_length (lines) < 2)
    fail ("its shell does not work\nTake another image.");
  keep_boot_file (lines[0], IMPORTER_OUT "/kernel");
  keep_boot_file (lines[1], IMPORTER_OUT "/initrd");
  /* The last file wins, and the image has its own. */
  add_file (IMPORTER_IN "/vmctl.cfg", "/etc/cloud/cloud.cfg.d/zz-vmctl.cfg");
  add_file (IMPORTER_IN "/vmctl-guest.service", "/etc/systemd/system/vmctl-guest.service");
  g_free (run_script ("vmctl-fitroot", "units", lines + 2));
  g_free (run_script ("vmctl-fitroot", "identity", NULL));
  keep_list ("packages");
  keep_list ("mirrors");
}

static void
copy (void)
{
  require (guestfs_umount_all (appliance) == 0 && guestfs_mkmountpoint (appliance, "/old") == 0
               && guestfs_mkmountpoint (appliance, "/new") == 0
               && guestfs_mount (appliance, NEW_DEVICE, "/new") == 0,
           "can't mount the new disk");
  mount_all ("/old");
  require (guestfs_cp_a (appliance, "/old/.", "/new") == 0, "can't copy its files");
  require (guestfs_umount (appliance, "/new") == 0 && guestfs_sync (appliance) == 0
               && guestfs_shutdown (appliance) == 0,
           "can't finish the new disk");
}

int
main (int argc, char **argv)
{
  if (argc != 2)
    return 2;
  appliance = vmctl_guestfs_new ();
  announce ("inspecting it");
  if (guestfs_add_drive_opts (appliance, IMPORTER_IMAGE, GUESTFS_ADD_DRIVE_OPTS_FORMAT, argv[1],
                              GUESTFS_ADD_DRIVE_OPTS_READONLY, 1, -1)
      < 0)
    fail ("it is damaged\nDownload it again, and compare its checksum.");
  require (guestfs_add_drive_opts (appliance, IMPORTER_DISK, GUESTFS_ADD_DRIVE_OPTS_FORMAT, "raw",
                                   GUESTFS_ADD_DRIVE_OPTS_CACHEMODE, "unsafe", -1)
               == 0,
           "can't open the new disk");
  vmctl_guestfs_launch (appliance);
  find_mounts ();
  mount_all ("");
  fit ();
  announce ("copying its files");
  copy ();
  guestfs_close (appliance);
  return 0;
}
