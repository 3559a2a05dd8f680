/* Runs vmctl-disk in a jail that sees the disks read-only, and chooses its engine. */
#include "evidence/disk.h"

#include "base/error.h"
#include "base/fd.h"
#include "base/files.h"
#include "base/json.h"
#include "base/program.h"
#include "base/text.h"
#include "evidence/appliance.h"
#include "evidence/findings.h"
#include "evidence/reader/protocol.h"
#include "evidence/reader/walk.h"
#include "sandbox/jail.h"

#define EXT4_MINUTES 5
#define GUESTFS_MINUTES 30
#define MAX_PROBLEM 500

typedef struct
{
  const VmctlDisk *disk;
  const char *task;
  const char *stage; /* For a copy. */
  VmctlRisks *risks; /* For a diff. */
  VmctlFindings *findings;
  const char *engine;
  char *unfit; /* Why ext4 could not do it. */
} Reading;

static void
reading_clear (Reading *reading)
{
  g_clear_pointer (&reading->findings, vmctl_findings_free);
  g_free (reading->unfit);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Reading, reading_clear)

gboolean
vmctl_disk_check_engine (const char *engine, GError **error)
{
  return engine == NULL || g_strv_contains (VMCTL_ARGV ("auto", "ext4", "guestfs"), engine)
         || vmctl_fail (error, INVALID_ARGUMENT,
                        "there is no engine '%s'\nChoose ext4, guestfs or auto.", engine);
}

static void
furnish (VmctlJail *jail, const Reading *reading)
{
  g_autofree char *layer_file = vmctl_path (reading->disk->dir, VMCTL_LAYER_DISK);
  g_autofree char *setup = reading->disk->setup != NULL
                               ? vmctl_json_print (reading->disk->setup, VMCTL_JSON_LINE)
                               : g_strdup ("{}");

  vmctl_jail_add (jail, "--ro-bind", layer_file, READER_DISK, "--size", VMCTL_APPLIANCE_SCRATCH,
                  "--tmpfs", "/tmp", NULL);
  vmctl_jail_add_file (jail, READER_SETUP, setup, -1);
  for (VmctlLayer *layer = reading->disk->image; layer != NULL; layer = layer->parent)
    {
      g_autofree char *file = vmctl_layer_file (layer, VMCTL_LAYER_DISK);
      g_autofree char *inside = vmctl_path (READER_LAYERS, layer->id, VMCTL_LAYER_DISK);

      vmctl_jail_add (jail, "--ro-bind", file, inside, NULL);
    }
  if (reading->stage != NULL)
    vmctl_jail_add (jail, "--bind", reading->stage, READER_STAGE, NULL);
}

static gboolean
furnish_guestfs (VmctlJail *jail, const VmctlDisk *disk, GCancellable *cancellable, GError **error)
{
  g_autofree char *probe = vmctl_helper_path ("vmctl-disk-probe");

  vmctl_jail_add (jail, "--ro-bind", probe, READER_PROBE, NULL);
  return vmctl_appliance_furnish (jail, disk->store, vmctl_layer_root (disk->image), disk->kvm,
                                  cancellable, error);
}

/* Gives whether it was the last one. */
static gboolean
take_frame (Reading *reading, const VmctlFrame *frame, GError **failure)
{
  if (frame->id == READER_FAILED || frame->id == READER_UNFIT)
    {
      g_autofree char *start =
          g_strndup (vmctl_fields_get (frame->payload, "problem"), MAX_PROBLEM);
      g_autofree char *problem = vmctl_text_printable (start != NULL ? start : "");

      g_set_error_literal (failure, G_IO_ERROR,
                           frame->id == READER_UNFIT                  ? G_IO_ERROR_NOT_SUPPORTED
                           : g_str_equal (problem, WALK_NO_SUCH_FILE) ? G_IO_ERROR_NOT_FOUND
                                                                      : G_IO_ERROR_FAILED,
                           problem);
    }
  else if (reading->findings != NULL)
    vmctl_findings_take (reading->findings, frame);
  return frame->id >= READER_DONE;
}

/* Only a last frame that says so makes a result: silence is never "no changes". */
static gboolean
listen_to (Reading *reading, VmctlJail *jail, int output, gint64 minutes, GCancellable *cancellable,
           GError **error)
{
  gint64 deadline = reading->stage != NULL ? VMCTL_NO_DEADLINE : vmctl_deadline (minutes * 60);
  vmctl_autobuffer VmctlBuffer pending = { 0 };
  char block[65536];

  while (!g_cancellable_set_error_if_cancelled (cancellable, error))
    {
      VmctlFrame frame;
      long length = vmctl_frame_parse (vmctl_buffer_bytes (&pending), READER_MAX_FRAME, &frame);

      if (length > 0 && take_frame (reading, &frame, error))
        return *error == NULL;
      if (length > 0)
        {
          vmctl_buffer_consume (&pending, (size_t) length);
          continue;
        }
      if (g_get_monotonic_time () > deadline)
        return vmctl_fail (error, TIMED_OUT,
                           "the %s engine did not finish in %" G_GINT64_FORMAT " minutes",
                           reading->engine, minutes);
      if (!vmctl_wait_readable (output, deadline, cancellable, NULL))
        continue;

      ssize_t count = length == 0 ? TEMP_FAILURE_RETRY (read (output, block, sizeof block)) : 0;

      if (count <= 0)
        return vmctl_jail_fail (jail, error);
      vmctl_buffer_append (&pending, block, (size_t) count);
    }
  return FALSE;
}

static gboolean
read_with (Reading *reading, const char *engine, GCancellable *cancellable, GError **error)
{
  gboolean is_ext4 = g_str_equal (engine, "ext4");
  g_autoptr (VmctlJail) jail = vmctl_jail_new (is_ext4 ? "the ext4 engine" : "the guestfs engine");
  g_autofree char *clean = vmctl_path (READER_LAYERS, reading->disk->image->id, VMCTL_LAYER_DISK);
  vmctl_autofd int output = -1;
  int theirs = -1;

  reading->engine = engine;
  g_clear_pointer (&reading->findings, vmctl_findings_free);
  reading->findings = reading->risks != NULL ? vmctl_findings_new (reading->risks) : NULL;
  furnish (jail, reading);
  if ((!is_ext4 && !furnish_guestfs (jail, reading->disk, cancellable, error))
      || !vmctl_pipe (&output, &theirs, error))
    return FALSE;
  vmctl_jail_set_stdout (jail, theirs);
  close (theirs);
  if (!is_ext4)
    vmctl_step (&reading->disk->store->progress, "Reading the disk with libguestfs");

  gboolean done =
      vmctl_jail_start (jail, VMCTL_ARGV ("vmctl-disk", engine, clean, reading->task), error)
      && listen_to (reading, jail, output, is_ext4 ? EXT4_MINUTES : GUESTFS_MINUTES, cancellable,
                    error);

  if (!is_ext4)
    vmctl_step_done (&reading->disk->store->progress);
  return done;
}

static gboolean
read_disk (Reading *reading, GCancellable *cancellable, GError **error)
{
  const char *engine =
      g_strcmp0 (reading->disk->engine, "auto") != 0 ? reading->disk->engine : NULL;
  g_autofree char *item = reading->stage != NULL ? vmctl_path (reading->stage, "item") : NULL;
  g_autoptr (GError) failure = NULL;

  if (read_with (reading, engine != NULL ? engine : "ext4", cancellable, &failure))
    return TRUE;
  if (vmctl_error_is (failure, NOT_SUPPORTED) && engine == NULL)
    {
      reading->unfit = g_strdup (failure->message);
      g_clear_error (&failure);
      if ((item == NULL || vmctl_remove_tree (item, &failure))
          && read_with (reading, "guestfs", cancellable, &failure))
        return TRUE;
    }
  else if (vmctl_error_is (failure, NOT_SUPPORTED))
    vmctl_error_append (&failure,
                        "The ext4 engine reads only a clean file system. Try --engine guestfs.");
  g_propagate_error (error, g_steal_pointer (&failure));
  return FALSE;
}

gboolean
vmctl_disk_diff (const VmctlDisk *disk, gboolean patch, JsonObject *result,
                 GCancellable *cancellable, GError **error)
{
  g_autoptr (VmctlRisks) risks = vmctl_risks_load (disk->store, "disk", error);
  g_auto (Reading) reading = { disk, patch ? "patch" : "compare", .risks = risks };

  if (risks == NULL)
    return FALSE;
  if (!read_disk (&reading, cancellable, error))
    {
      g_prefix_error (error, "can't read the session's disk: ");
      vmctl_error_append (
          error,
          "Nothing is known of its changes. `vmctl session show` names the disk, for other tools.");
      return FALSE;
    }
  vmctl_findings_finish (reading.findings, result);
  json_object_set_string_member (vmctl_json_object (result, "disk_summary"), "engine",
                                 reading.engine);
  json_object_set_string_member (vmctl_json_object (result, "disk_summary"), "fallback_reason",
                                 reading.unfit);
  return TRUE;
}

gboolean
vmctl_disk_copy (const VmctlDisk *disk, const char *path, const char *stage,
                 GCancellable *cancellable, GError **error)
{
  g_autofree char *task = g_strconcat (disk->plain_only ? WALK_PLAIN_MARK : "", path, NULL);
  g_auto (Reading) reading = { disk, task, stage };

  if (read_disk (&reading, cancellable, error))
    return TRUE;
  g_prefix_error (error, "can't copy %s: ", path);
  return FALSE;
}
