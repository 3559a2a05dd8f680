/* vmctl-import: fits the image's system for vmctl on a throwaway overlay, and then copies it.
 * protocol.h has its usage. */
#include "base/files.h"
#include "base/program.h"
#include "template/importer/importer.h"
#include "template/importer/protocol.h"

#include <stdio.h>

#define MAX_SCRIPT 65536
#define MAX_BOOT_FILE (512 << 20)

/* In the order in which the drives are added. */
#define NEW_DEVICE "/dev/sdb"

static void
announce (const char *step)
{
  printf ("%c%s\n", IMPORTER_STEP, step);
  fflush (stdout);
}

void
importer_fail (const char *format, ...)
{
  va_list args;

  va_start (args, format);
  for (GStrv line = g_strsplit (g_strdup_vprintf (format, args), "\n", -1); *line != NULL; line++)
    printf ("%c%s\n", IMPORTER_PROBLEM, *line);
  va_end (args);
  fflush (stdout);
  _exit (1);
}

void
importer_require (guestfs_h *appliance, gboolean succeeded, const char *what)
{
  if (!succeeded)
    importer_fail ("%s: %s", what, guestfs_last_error (appliance));
}

static char *
find_root (guestfs_h *appliance)
{
  g_auto (GStrv) roots = guestfs_inspect_os (appliance);

  importer_require (appliance, roots != NULL, "can't inspect it");
  if (roots[0] == NULL)
    importer_fail ("it holds no operating system\nGive a qcow2 or raw disk. Unpack a compressed "
                   "file first, and turn other formats into qcow2 with `qemu-img convert`.");
  if (roots[1] != NULL)
    importer_fail ("it holds several operating systems\nTake an image with one.");

  g_autofree char *type = guestfs_inspect_get_type (appliance, roots[0]);
  g_autofree char *processor = guestfs_inspect_get_arch (appliance, roots[0]);

  importer_require (appliance, type != NULL && processor != NULL, "can't inspect it");
  if (!g_str_equal (type, "linux")
      || !g_strv_contains (VMCTL_ARGV ("x86_64", "unknown"), processor))
    importer_fail ("it holds %s for %s\nTake an image of Linux for x86-64 (amd64).", type,
                   processor);
  return g_strdup (roots[0]);
}

/* With the image's own shell and programs. Gives what it printed. */
static char *
run_script (guestfs_h *appliance, const char *name, const char *task, char **arguments)
{
  g_autofree char *path = vmctl_path (IMPORTER_IN, name);
  g_autoptr (GString) script = vmctl_read_file (path, MAX_SCRIPT, NULL);
  g_autoptr (GStrvBuilder) builder = g_strv_builder_new ();

  if (script == NULL)
    importer_fail ("can't read %s\nInstall vmctl again.", name);
  g_strv_builder_add_many (builder, "/bin/sh", "-c", script->str, name, task, NULL);
  if (arguments != NULL)
    g_strv_builder_addv (builder, (const char **) arguments);

  g_auto (GStrv) argv = g_strv_builder_end (builder);
  char *output = guestfs_command (appliance, argv);
  const char *why = output == NULL ? guestfs_last_error (appliance) : NULL;

  if (why != NULL)
    importer_fail ("%s", why + (g_str_has_prefix (why, "command: ") ? strlen ("command: ") : 0));
  return output;
}

static void
add_file (guestfs_h *appliance, const char *source, const char *path)
{
  importer_require (appliance,
                    guestfs_upload (appliance, source, path) == 0
                        && guestfs_chmod (appliance, 0644, path) == 0,
                    "can't add vmctl's files");
}

static void
keep_boot_file (guestfs_h *appliance, const char *path, const char *result)
{
  if (guestfs_filesize (appliance, path) > MAX_BOOT_FILE)
    importer_fail ("its %s is too large to boot with\nTake another image.", path);
  importer_require (appliance, guestfs_download (appliance, path, result) == 0,
                    "can't read its kernel");
}

static void
keep_list (guestfs_h *appliance, const char *task)
{
  g_autofree char *text = run_script (appliance, "vmctl-fitroot", task, NULL);
  g_autofree char *path = g_strdup_printf (IMPORTER_OUT "/%s.txt", task);
  FILE *file = fopen (path, "we");

  if (file == NULL || fputs (text, file) < 0 || fclose (file) != 0)
    importer_fail ("can't keep the list of its %s: %s", task, g_strerror (errno));
}

static void
fit (guestfs_h *appliance)
{
  g_autofree char *output = run_script (appliance, "vmctl-adoptroot", NULL, NULL);
  g_auto (GStrv) lines = g_strsplit (g_strchomp (output), "\n", -1);

  if (g_strv_length (lines) < 2)
    importer_fail ("its shell does not work\nTake another image.");
  keep_boot_file (appliance, lines[0], IMPORTER_OUT "/kernel");
  keep_boot_file (appliance, lines[1], IMPORTER_OUT "/initrd");
  /* The last file wins, and the image has its own. */
  add_file (appliance, IMPORTER_IN "/vmctl.cfg", "/etc/cloud/cloud.cfg.d/zz-vmctl.cfg");
  add_file (appliance, IMPORTER_IN "/vmctl-guest.service",
            "/etc/systemd/system/vmctl-guest.service");
  g_free (run_script (appliance, "vmctl-fitroot", "units", lines + 2));
  g_free (run_script (appliance, "vmctl-fitroot", "identity", NULL));
  keep_list (appliance, "packages");
  keep_list (appliance, "mirrors");
}

static void
copy (guestfs_h *appliance, const char *root, GTree *mounts)
{
  importer_require (appliance,
                    guestfs_umount_all (appliance) == 0
                        && guestfs_mkmountpoint (appliance, "/old") == 0
                        && guestfs_mkmountpoint (appliance, "/new") == 0
                        && guestfs_mount (appliance, NEW_DEVICE, "/new") == 0,
                    "can't mount the new disk");
  mounts_mount (appliance, root, mounts, "/old");
  importer_require (appliance, guestfs_cp_a (appliance, "/old/.", "/new") == 0,
                    "can't copy its files");
  importer_require (appliance,
                    guestfs_umount (appliance, "/new") == 0 && guestfs_sync (appliance) == 0
                        && guestfs_shutdown (appliance) == 0,
                    "can't finish the new disk");
}

int
main (int argc, char **argv)
{
  if (argc != 2)
    return 2;

  guestfs_h *appliance = vmctl_guestfs_new ();

  announce ("inspecting it");
  if (guestfs_add_drive_opts (appliance, IMPORTER_IMAGE, GUESTFS_ADD_DRIVE_OPTS_FORMAT, argv[1],
                              GUESTFS_ADD_DRIVE_OPTS_READONLY, 1, -1)
      < 0)
    importer_fail ("it is damaged\nDownload it again, and compare its checksum.");
  importer_require (appliance,
                    guestfs_add_drive_opts (appliance, IMPORTER_DISK, GUESTFS_ADD_DRIVE_OPTS_FORMAT,
                                            "raw", GUESTFS_ADD_DRIVE_OPTS_CACHEMODE, "unsafe", -1)
                        == 0,
                    "can't open the new disk");
  vmctl_guestfs_launch (appliance);

  g_autofree char *root = find_root (appliance);
  g_autoptr (GTree) mounts = mounts_find (appliance, root);

  mounts_mount (appliance, root, mounts, "");
  fit (appliance);
  announce ("copying its files");
  copy (appliance, root, mounts);
  guestfs_close (appliance);
  return 0;
}
