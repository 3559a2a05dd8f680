/* Runs vmctl-disk in a jail that sees the disks read-only, and chooses its engine. */
#include "evidence/disk.h"

#include "base/error.h"
#include "base/fd.h"
#include "base/files.h"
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
  VmctlRisks *risks; /* For a diff, like the next two. */
  VmctlReaderSetup setup;
  VmctlFindings *findings;
  VmctlEngine engine;
  char *unfit; /* Why the ext4 engine could not read the disk. */
} Reading;

static void
reading_clear (Reading *reading)
{
  g_clear_pointer (&reading->findings, vmctl_findings_free);
  g_free (reading->unfit);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Reading, reading_clear)

gboolean
vmctl_disk_parse_engine (const char *name, VmctlEngine *engine, GError **error)
{
  int found = name != NULL ? vmctl_enum_parse (vmctl_engines, name) : VMCTL_ENGINE_AUTO;

  if (found < 0)
    return vmctl_fail (error, INVALID_ARGUMENT,
                       "there is no engine '%s'\nChoose ext4, guestfs or auto.", name);
  *engine = (VmctlEngine) found;
  return TRUE;
}

static void
furnish (VmctlJail *jail, const Reading *reading)
{
  g_autofree char *layer_file = vmctl_path (reading->disk->dir, VMCTL_LAYER_DISK);
  g_autofree char *setup = vmctl_value_print (&vmctl_reader_setup_type, &reading->setup);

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

/* The reader parses a hostile disk, so it gets no say in a change's flags, and no unbounded list.
 */
static gboolean
is_plausible (const VmctlChange *change)
{
  return change->flags->len == 0 && change->routine == NULL
         && change->change != VMCTL_CHANGE_RENAMED
         && g_strv_length (change->what) <= READER_MAX_WORDS
         && g_strv_length (change->attributes) <= READER_MAX_WORDS;
}

/* Sets *@is_done if @line is the last of a reading that succeeded. */
static gboolean
take_line (Reading *reading, const char *line, gsize size, gboolean *is_done, GError **error)
{
  g_autoptr (VmctlReaderReport) report =
      vmctl_value_parse (&vmctl_reader_report_type, line, size, NULL);

  if (report == NULL || (report->change != NULL && !is_plausible (report->change)))
    return vmctl_fail (error, INVALID_DATA, "the %s engine sent a malformed report",
                       vmctl_engines[reading->engine]);
  if (report->problem != NULL)
    {
      g_autofree char *start = g_strndup (report->problem, MAX_PROBLEM);
      g_autofree char *problem = vmctl_text_printable (start);

      return report->kind == VMCTL_READER_UNFIT
                 ? vmctl_fail_private (error, UNFIT_DISK, "%s", problem)
             : g_str_equal (problem, WALK_NO_SUCH_FILE)
                 ? vmctl_fail (error, NOT_FOUND, "%s", problem)
                 : vmctl_fail (error, FAILED, "%s", problem);
    }
  if (reading->findings != NULL)
    vmctl_findings_take (reading->findings, report, size);
  *is_done = report->kind == VMCTL_READER_DONE;
  return TRUE;
}

/* Only a report of VMCTL_READER_DONE makes a result: silence is never "no changes". */
static gboolean
listen_to (Reading *reading, VmctlJail *jail, int output, gint64 minutes, GCancellable *cancellable,
           GError **error)
{
  gint64 deadline = reading->stage != NULL ? VMCTL_NO_DEADLINE : vmctl_deadline (minutes * 60);
  g_autoptr (GString) line = g_string_new (NULL);
  gboolean is_done = FALSE;
  char block[65536];

  while (!is_done)
    {
      if (g_cancellable_set_error_if_cancelled (cancellable, error))
        return FALSE;
      if (g_get_monotonic_time () > deadline)
        return vmctl_fail (error, TIMED_OUT,
                           "the %s engine did not finish in %" G_GINT64_FORMAT " minutes",
                           vmctl_engines[reading->engine], minutes);
      if (!vmctl_wait_readable (output, deadline, cancellable, NULL))
        continue;

      ssize_t count = TEMP_FAILURE_RETRY (read (output, block, sizeof block));

      if (count <= 0 || line->len > READER_MAX_LINE)
        return vmctl_jail_fail (jail, error);
      for (ssize_t i = 0; i < count && !is_done; i++)
        if (block[i] != '\n')
          g_string_append_c (line, block[i]);
        else if (take_line (reading, line->str, line->len, &is_done, error))
          g_string_truncate (line, 0);
        else
          return FALSE;
    }
  return TRUE;
}

static gboolean
read_with (Reading *reading, VmctlEngine engine, GCancellable *cancellable, GError **error)
{
  gboolean is_ext4 = engine == VMCTL_ENGINE_EXT4;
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
      vmctl_jail_start (
          jail, VMCTL_ARGV ("vmctl-disk", vmctl_engines[engine], clean, reading->task), error)
      && listen_to (reading, jail, output, is_ext4 ? EXT4_MINUTES : GUESTFS_MINUTES, cancellable,
                    error);

  if (!is_ext4)
    vmctl_step_done (&reading->disk->store->progress);
  return done;
}

static gboolean
read_disk (Reading *reading, GCancellable *cancellable, GError **error)
{
  VmctlEngine engine = reading->disk->engine_typed;
  g_autofree char *item = reading->stage != NULL ? vmctl_path (reading->stage, "item") : NULL;
  g_autoptr (GError) failure = NULL;

  if (read_with (reading, engine != VMCTL_ENGINE_AUTO ? engine : VMCTL_ENGINE_EXT4, cancellable,
                 &failure))
    return TRUE;
  if (!vmctl_private_error_is (failure, UNFIT_DISK))
    {
      g_propagate_error (error, g_steal_pointer (&failure));
      return FALSE;
    }
  if (engine != VMCTL_ENGINE_AUTO)
    return vmctl_fail (error, NOT_SUPPORTED,
                       "%s\nThe ext4 engine reads only a clean file system. Try --engine guestfs.",
                       failure->message);
  reading->unfit = g_strdup (failure->message);
  return (item == NULL || vmctl_remove_tree (item, error))
         && read_with (reading, VMCTL_ENGINE_GUESTFS, cancellable, error);
}

gboolean
vmctl_disk_diff (const VmctlDisk *disk, const VmctlActivity *activity, VmctlMask *mask,
                 gboolean patch, VmctlDiff *diff, GCancellable *cancellable, GError **error)
{
  g_autoptr (VmctlRisks) risks = vmctl_risks_load (disk->store, "disk", error);
  /* The reader gets no fingerprints: that an agent saves its stand-in on its disk is no finding. */
  VmctlMaskSpec formats = { vmctl_mask_describe (mask)->rules };
  g_auto (Reading) reading = {
    disk, patch ? "patch" : "compare", NULL, risks, { activity->writes, &formats }
  };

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
  vmctl_findings_finish (reading.findings, diff);
  diff->disk_summary->engine = reading.engine;
  diff->disk_summary->fallback_reason = g_steal_pointer (&reading.unfit);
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
