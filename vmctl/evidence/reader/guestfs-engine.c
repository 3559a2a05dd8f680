/* The engine that reads anything: a real kernel, in libguestfs's appliance, mounts throwaway
 * overlays of both disks, and so also replays a journal. vmctl-disk-probe walks them there. */
#include "base/crypto.h"
#include "base/fd.h"
#include "base/program.h"
#include "evidence/guestfs.h"
#include "evidence/reader/reader.h"

#include <fcntl.h>

#define SCRATCH "/tmp/scratch"
#define SCRATCH_SIZE (G_GINT64_CONSTANT (4) << 30)
#define WRITTEN "/tmp/written"
#define MOUNT_OPTIONS "ro,nodev,nosuid,noexec"

static const char *const overlays[] = { "/tmp/clean.qcow2", "/tmp/session.qcow2" };

static void
require (guestfs_h *appliance, gboolean succeeded, const char *what)
{
  const char *why = succeeded ? NULL : guestfs_last_error (appliance);

  if (!succeeded)
    reader_fail (VMCTL_READER_FAILED, "%s: %.*s", what, why != NULL ? (int) strcspn (why, "\n") : 0,
                 why != NULL ? why : "");
}

static void
add_disks (guestfs_h *appliance, const char *clean, const char *mark)
{
  /* The backing file is named here, since the header of a session's disk can't be trusted. */
  g_autofree char *session = g_strdup_printf (
      "json:{\"driver\":\"qcow2\",\"file\":{\"driver\":\"file\",\"filename\":\"" READER_DISK
      "\"},\"backing\":{\"driver\":\"qcow2\",\"file\":{\"driver\":\"file\",\"filename\":\"%s\"}}}",
      clean);
  vmctl_autofd int scratch = open (SCRATCH, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);

  for (int i = 0; i < 2; i++)
    {
      if (!vmctl_run (VMCTL_ARGV ("/usr/bin/qemu-img", "create", "-q", "-f", "qcow2", "-F", "qcow2",
                                  "-b", i == 0 ? clean : session, overlays[i]),
                      NULL, NULL, NULL, NULL))
        reader_fail (VMCTL_READER_FAILED, "its qcow2 file is damaged");
      require (appliance,
               guestfs_add_drive_opts (appliance, overlays[i], GUESTFS_ADD_DRIVE_OPTS_FORMAT,
                                       "qcow2", -1)
                   == 0,
               "libguestfs can't open it");
    }
  require (
      appliance,
      vmctl_write_all (scratch, mark, strlen (mark)) && ftruncate (scratch, SCRATCH_SIZE) == 0
          && guestfs_add_drive_opts (appliance, SCRATCH, GUESTFS_ADD_DRIVE_OPTS_FORMAT, "raw", -1)
                 == 0,
      "can't make a scratch disk");
}

/* XFS refuses a second file system with the same UUID unless it gets "nouuid". */
static gboolean
mount_at (guestfs_h *appliance, const char *device, const char *folder)
{
  g_autofree char *type = guestfs_vfs_type (appliance, device);

  return guestfs_mount_options (
             appliance, g_strcmp0 (type, "xfs") == 0 ? MOUNT_OPTIONS ",nouuid" : MOUNT_OPTIONS,
             device, folder)
         == 0;
}

/* The root file system is the whole disk, or else the first partition with an /etc. The clean disk
 * decides for both. Gives whether the root is the whole disk. */
static gboolean
mount_roots (guestfs_h *appliance)
{
  require (appliance,
           guestfs_mkmountpoint (appliance, "/clean") == 0
               && guestfs_mkmountpoint (appliance, "/session") == 0,
           "the appliance failed");

  gboolean whole = mount_at (appliance, "/dev/sda", "/clean");
  g_auto (GStrv) partitions = whole ? NULL : guestfs_list_partitions (appliance);
  const char *number = whole ? "" : NULL;

  for (GStrv each = partitions; number == NULL && each != NULL && *each != NULL; each++)
    if (!g_str_has_prefix (*each, "/dev/sda") || !mount_at (appliance, *each, "/clean"))
      continue;
    else if (guestfs_is_dir (appliance, "/clean/etc") == 1)
      number = *each + strlen ("/dev/sda");
    else
      guestfs_umount (appliance, "/clean");
  require (appliance, number != NULL, "the clean disk has no root file system");

  g_autofree char *device = g_strconcat ("/dev/sdb", number, NULL);

  require (appliance, mount_at (appliance, device, "/session"),
           "its file system is too damaged to be mounted");
  return whole;
}

/* Gives the probe the map of written clusters. Replaying a journal writes too, so the clusters in
 * both overlays count, as well as those in the session's layer. */
static void
upload_written (guestfs_h *appliance)
{
  g_autofree char *before = guestfs_vfs_type (appliance, "/dev/sda");
  g_autofree char *after = guestfs_vfs_type (appliance, "/dev/sdb");
  g_autoptr (GByteArray) written = g_byte_array_new ();

  if (g_strcmp0 (before, "ext4") != 0 || g_strcmp0 (after, "ext4") != 0)
    return;
  require (appliance, guestfs_sync (appliance) == 0, "the appliance failed");
  qcow2_mark_written (written, READER_DISK);
  qcow2_mark_written (written, overlays[0]);
  qcow2_mark_written (written, overlays[1]);
  require (appliance,
           g_file_set_contents (WRITTEN, (const char *) written->data, written->len, NULL)
               && guestfs_upload (appliance, WRITTEN, "/written") == 0,
           "the appliance failed");
}

static void
run_probe (guestfs_h *appliance, const WalkJob *job, const char *mark)
{
  g_autoptr (GStrvBuilder) builder = g_strv_builder_new ();

  g_strv_builder_add_many (builder, READER_PROBE, mark,
                           job->copy != NULL ? job->copy
                           : job->patch      ? "patch"
                                             : "compare",
                           NULL);
  g_strv_builder_addv (builder, (const char **) job->whole);
  g_strv_builder_add (builder, PART_END);
  for (const Part *part = job->parts; part->prefix != NULL; part++)
    {
      g_strv_builder_add_many (builder, part->prefix, part->target, NULL);
      g_strv_builder_addv (builder, (const char **) part->sources);
      g_strv_builder_add (builder, PART_END);
    }
  require (appliance,
           guestfs_upload (appliance, READER_PROBE, READER_PROBE) == 0
               && guestfs_chmod (appliance, 0755, READER_PROBE) == 0
               && guestfs_mkdir (appliance, "/dev") == 0,
           "the appliance failed");

  g_auto (GStrv) argv = g_strv_builder_end (builder);
  g_autofree char *output = guestfs_command (appliance, argv);

  require (appliance, output != NULL, "the walk through its files failed");
}

static void
pass_on_records (const WalkJob *job)
{
  vmctl_autofd int scratch = open (SCRATCH, O_RDONLY | O_CLOEXEC);
  vmctl_autobuffer VmctlBuffer pending = { 0 };
  VmctlFrame frame = { 0 };
  char block[65536];

  while (frame.id != WALK_END)
    {
      long length = vmctl_frame_parse (vmctl_buffer_bytes (&pending), WALK_MAX_CONTENT, &frame);
      ssize_t count = length == 0 ? read (scratch, block, sizeof block) : 0;

      if (length <= 0 && count <= 0)
        reader_fail (VMCTL_READER_FAILED, "the appliance's findings are cut short");
      if (length > 0)
        {
          job->send (frame.id, frame.payload, job->data);
          vmctl_buffer_consume (&pending, (size_t) length);
          continue;
        }
      vmctl_buffer_append (&pending, block, (size_t) count);
      frame.id = 0;
    }
}

void
guestfs_engine_run (const WalkJob *job, const char *clean)
{
  guestfs_h *appliance = vmctl_guestfs_new ();
  g_autofree char *random = vmctl_random_hex (16);
  g_autofree char *mark = g_strconcat (random, "\n", NULL);

  add_disks (appliance, clean, mark);
  vmctl_guestfs_launch (appliance);
  if (mount_roots (appliance))
    upload_written (appliance);
  run_probe (appliance, job, mark);
  guestfs_close (appliance);
  reader_limit_memory ();
  pass_on_records (job);
}
