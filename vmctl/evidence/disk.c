/* Runs vmctl-disk in a jail that sees the disks read-only, and takes its reports. */
#include "evidence/disk.h"

#include "base/error.h"
#include "base/fd.h"
#include "base/files.h"
#include "base/program.h"
#include "base/text.h"
#include "evidence/appliance.h"
#include "evidence/containers.h"
#include "evidence/reader/protocol.h"
#include "evidence/reader/walk.h"
#include "evidence/risk-files.h"

#define EXT4_MINUTES 5
#define GUESTFS_MINUTES 30
#define MAX_PROBLEM 500
#define MAX_CAUSE 1000
#define ROUTINE (VMCTL_LEVEL_HIGH + 1)
/* The memory that a change takes beside its text, once the public API has made it a JSON object. */
#define CHANGE_OVERHEAD 1450

/* The memory for unflagged, low, medium, high and routine changes. Each kind has its own, so that a
 * flood of harmless files can't push a dangerous one off the list. */
static const gsize room[] = { 320u << 20, 64u << 20, 64u << 20, 128u << 20, 256u << 20 };

typedef struct
{
  const VmctlDisk *disk;
  const char *task;
  const char *stage; /* For a copy. */
  const VmctlReaderSetup *setup;
  VmctlDiff *diff; /* For a diff, like all that follows. */
  VmctlRisks *risks;
  GHashTable *kept; /* The set of the files that were carried on, by their paths in the home. */
  gsize used[G_N_ELEMENTS (room)];
  gint64 unreadable; /* How many changes have the trait of this name, like the next two. */
  gint64 unsearched;
  gint64 unverified;
  VmctlEngine engine;
} Reading;

static gboolean
furnish (VmctlJail *jail, const Reading *reading, GCancellable *cancellable, GError **error)
{
  const VmctlDisk *disk = reading->disk;
  g_autofree char *probe = vmctl_helper_path ("vmctl-disk-probe");
  g_autofree char *layer_file = vmctl_path (disk->dir, VMCTL_LAYER_DISK);
  g_autofree char *setup = vmctl_value_print (&vmctl_reader_setup_type, reading->setup);

  vmctl_jail_add (jail, "--ro-bind", layer_file, READER_DISK, "--size", VMCTL_APPLIANCE_SCRATCH,
                  "--tmpfs", "/tmp", NULL);
  vmctl_jail_add_file (jail, READER_SETUP, setup, -1);
  for (VmctlLayer *layer = disk->image; layer != NULL; layer = layer->parent)
    {
      g_autofree char *file = vmctl_layer_file (layer, VMCTL_LAYER_DISK);
      g_autofree char *inside = vmctl_path (READER_LAYERS, layer->id, VMCTL_LAYER_DISK);

      vmctl_jail_add (jail, "--ro-bind", file, inside, NULL);
    }
  if (reading->stage != NULL)
    vmctl_jail_add (jail, "--bind", reading->stage, READER_STAGE, NULL);
  if (reading->engine == VMCTL_ENGINE_EXT4)
    return TRUE;
  vmctl_jail_add (jail, "--ro-bind", probe, READER_PROBE, NULL);
  return vmctl_appliance_furnish (jail, disk->store, vmctl_layer_root (disk->image), disk->kvm,
                                  cancellable, error);
}

static gboolean
is_within (const char *text, gsize length)
{
  return text == NULL || strlen (text) <= length;
}

/* The reader parses a hostile disk, so it may neither flag a change, nor say what is only said of a
 * project's files, nor send an unbounded list. */
static gboolean
is_plausible (const Reading *reading, const VmctlChange *change)
{
  return change->flags->len == 0 && change->routine == NULL
         && change->change != VMCTL_CHANGE_RENAMED && change->from == NULL && !change->held
         && change->packages == NULL && g_strv_length (change->carried_by) == 0
         && g_strv_length (change->what) <= READER_MAX_WORDS
         && g_strv_length (change->attributes) <= READER_MAX_WORDS
         && (reading->risks == NULL
             || g_strv_length (change->traits) <= READER_MAX_WORDS + reading->risks->traits->len)
         && is_within (change->package, READER_MAX_NAME) && is_within (change->cause, MAX_CAUSE)
         && is_within (change->fold, MAX (strlen (change->path), READER_MAX_NAME));
}

static void
add_prefix (const char **text, const char *prefix)
{
  g_autofree char *bare = (char *) *text;

  *text = bare != NULL ? g_strconcat (prefix != NULL ? prefix : "", bare, NULL) : NULL;
}

/* The rules go by the path within the change's own system. */
static void
flag_change (const Reading *reading, const VmctlReaderReport *report)
{
  VmctlChange *change = report->change;
  const char *home = report->home != NULL ? report->home : VMCTL_GUEST_HOME;
  g_autofree char *merged =
      path_is_outside_usr (change->path) ? g_strconcat ("/usr", change->path, NULL) : NULL;

  vmctl_risks_flag_as (reading->risks, change,
                       vmctl_risk_path_with_home (merged != NULL ? merged : change->path, home));
  add_prefix (&change->path, report->prefix);
  add_prefix (&change->fold, report->prefix);
  change->kept = g_str_has_prefix (change->path, home)
                 && g_hash_table_contains (reading->kept, change->path + strlen (home));
}

/* Takes the change out of @report, whose line had @size bytes, if there is room to list it. */
static void
take_change (Reading *reading, VmctlReaderReport *report, gsize size)
{
  const char *const *traits = (const char *const *) report->change->traits;
  gboolean is_unsearched = g_strv_contains (traits, "unsearched");

  reading->unreadable += report->change->problem != NULL;
  reading->unverified += g_strv_contains (traits, "unverified");
  flag_change (reading, report);
  reading->unsearched += is_unsearched && report->change->routine == NULL;
  reading->diff->disk_summary->changes++;

  guint kind = report->change->routine != NULL ? ROUTINE : vmctl_change_level (report->change);

  if (reading->used[kind] > room[kind])
    reading->diff->disk_summary->omitted++;
  else
    {
      reading->used[kind] += size + CHANGE_OVERHEAD;
      g_ptr_array_add (reading->diff->disk, g_steal_pointer (&report->change));
    }
}

/* Sets *@is_done if @line is the last of a reading that succeeded. */
static gboolean
take_line (Reading *reading, const char *line, gsize size, gboolean *is_done, GError **error)
{
  g_autoptr (VmctlReaderReport) report =
      vmctl_value_parse (&vmctl_reader_report_type, line, size, NULL);

  if (report == NULL || !is_within (report->prefix, READER_MAX_NAME)
      || (report->kind == VMCTL_READER_CHANGE && !is_plausible (reading, report->change)))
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
  *is_done = report->kind == VMCTL_READER_DONE;
  if (reading->diff == NULL)
    return TRUE;
  if (report->kind == VMCTL_READER_CHANGE)
    take_change (reading, report, size);
  else if (*is_done)
    reading->diff->disk_summary->unowned_blocks = report->unowned_blocks;
  else if (reading->diff->packages->len < READER_MAX_PACKAGES)
    {
      add_prefix (&report->package->name, report->prefix);
      g_ptr_array_add (reading->diff->packages, g_steal_pointer (&report->package));
    }
  return TRUE;
}

/* Only a report of VMCTL_READER_DONE makes a result: silence is never "no changes". */
static gboolean
listen_to (Reading *reading, VmctlJail *jail, int output, gint64 seconds, GCancellable *cancellable,
           GError **error)
{
  gint64 deadline = reading->stage != NULL ? VMCTL_NO_DEADLINE : vmctl_deadline (seconds);
  g_autoptr (GString) line = g_string_new (NULL);
  gboolean is_done = FALSE;
  char block[65536];

  while (!is_done)
    {
      if (g_cancellable_set_error_if_cancelled (cancellable, error))
        return FALSE;
      if (g_get_monotonic_time () > deadline)
        return vmctl_fail (error, TIMED_OUT,
                           "the %s engine did not finish in %" G_GINT64_FORMAT " seconds",
                           vmctl_engines[reading->engine], seconds);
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
run_reader (Reading *reading, GCancellable *cancellable, GError **error)
{
  gboolean is_ext4 = reading->engine == VMCTL_ENGINE_EXT4;
  gint64 limit = 60L * (is_ext4 ? EXT4_MINUTES : GUESTFS_MINUTES);
  g_autoptr (VmctlJail) jail = vmctl_jail_new (is_ext4 ? "the ext4 engine" : "the guestfs engine");
  g_autofree char *clean = vmctl_path (READER_LAYERS, reading->disk->image->id, VMCTL_LAYER_DISK);
  vmctl_autofd int output = -1;
  int theirs = -1;

  if (!furnish (jail, reading, cancellable, error) || !vmctl_pipe (&output, &theirs, error))
    return FALSE;
  vmctl_jail_set_stdout (jail, theirs);
  close (theirs);
  if (!is_ext4)
    vmctl_step (&reading->disk->store->progress, "Reading the disk with libguestfs");

  gboolean done =
      vmctl_jail_start (
          jail, VMCTL_ARGV ("vmctl-disk", vmctl_engines[reading->engine], clean, reading->task),
          error)
      && listen_to (reading, jail, output,
                    reading->disk->seconds > 0 ? reading->disk->seconds : limit, cancellable,
                    error);

  if (!is_ext4)
    vmctl_step_done (&reading->disk->store->progress);
  return done;
}

static int
by_path (gconstpointer a, gconstpointer b)
{
  return strcmp ((*(VmctlChange *const *) a)->path, (*(VmctlChange *const *) b)->path);
}

/* @what follows the count of files. */
static void
note_unexamined (VmctlDiff *diff, gint64 count, const char *what)
{
  g_autofree char *sentence = g_strdup_printf ("Of %" G_GINT64_FORMAT " %s on the disk, %s.", count,
                                               count == 1 ? "file" : "files", what);

  if (count > 0)
    vmctl_strv_add (&diff->verdict.unexamined, sentence);
}

/* A reading that fails leaves nothing in the diff. @unfit says why the other engine failed. */
static gboolean
read_with (Reading reading, VmctlEngine engine, const char *unfit, GCancellable *cancellable,
           GError **error)
{
  VmctlDiff *diff = reading.diff;

  reading.engine = engine;
  if (diff == NULL)
    return run_reader (&reading, cancellable, error);
  diff->disk = vmctl_list_new (&vmctl_change_type);
  diff->packages = vmctl_list_new (&vmctl_package_type);
  diff->disk_summary =
      vmctl_disk_summary_copy (&(VmctlDiskSummary){ .engine = engine, .fallback_reason = unfit });
  if (run_reader (&reading, cancellable, error))
    {
      g_ptr_array_sort (diff->disk, by_path);
      note_unexamined (diff, diff->disk_summary->omitted,
                       "the change is only counted, for lack of room");
      note_unexamined (diff, reading.unreadable, "not all could be read");
      note_unexamined (diff, reading.unsearched, "the text was too much to search in full");
      note_unexamined (diff, reading.unverified,
                       "the content was too much to compare with its package's digest");
      return TRUE;
    }
  g_clear_pointer (&diff->disk, g_ptr_array_unref);
  g_clear_pointer (&diff->packages, g_ptr_array_unref);
  g_clear_pointer (&diff->disk_summary, vmctl_disk_summary_free);
  return FALSE;
}

static gboolean
read_disk (Reading reading, GCancellable *cancellable, GError **error)
{
  VmctlEngine engine = reading.disk->engine;
  g_autofree char *item = reading.stage != NULL ? vmctl_path (reading.stage, "item") : NULL;
  g_autoptr (GError) failure = NULL;

  if (read_with (reading, engine != VMCTL_ENGINE_AUTO ? engine : VMCTL_ENGINE_EXT4, NULL,
                 cancellable, &failure))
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
  return (item == NULL || vmctl_remove_tree (item, error))
         && read_with (reading, VMCTL_ENGINE_GUESTFS, failure->message, cancellable, error);
}

gboolean
vmctl_disk_diff (const VmctlDisk *disk, const VmctlActivity *activity, VmctlMask *mask,
                 gboolean patch, VmctlDiff *diff, GCancellable *cancellable, GError **error)
{
  g_autoptr (VmctlRisks) risks = vmctl_risks_load (disk->store, "disk", error);

  if (risks == NULL)
    return FALSE;

  /* The reader gets no fingerprints: that an agent saves its stand-in on its disk is no finding. */
  VmctlMaskSpec formats = { vmctl_mask_describe (mask)->rules };
  g_autoptr (VmctlReaderSetup) setup =
      vmctl_reader_setup_copy (&(VmctlReaderSetup){ activity->writes, risks->traits, &formats });
  g_autoptr (GHashTable) kept = g_hash_table_new (g_str_hash, g_str_equal);

  vmctl_containers_locate (disk->containers, NULL, setup);
  vmctl_containers_name_user (disk->containers, disk->sudo, setup);
  for (GStrv path = activity->carried_out; *path != NULL; path++)
    g_hash_table_add (kept, *path + (**path == '~'));
  if (read_disk ((Reading){ disk, patch ? "patch" : "compare", NULL, setup, diff, risks, kept },
                 cancellable, error))
    return TRUE;
  g_prefix_error (error, "can't read the session's disk: ");
  vmctl_error_append (
      error,
      "Nothing is known of its changes. `vmctl session show` names the disk, for other tools.");
  return FALSE;
}

gboolean
vmctl_disk_copy (const VmctlDisk *disk, const char *path, const char *stage,
                 GCancellable *cancellable, GError **error)
{
  const char *within = vmctl_disk_path_within (path);
  g_autofree char *prefix = g_strndup (path, (gsize) (within - path));
  g_autofree char *task = g_strconcat (disk->plain_only ? WALK_PLAIN_MARK : "", within, NULL);
  g_autoptr (VmctlReaderSetup) setup = vmctl_reader_setup_new ();

  vmctl_containers_locate (disk->containers, prefix, setup);
  if (setup->parts->len == 0 && *prefix != '\0' && !g_str_equal (prefix, VMCTL_VM_PREFIX))
    return vmctl_fail (error, NOT_FOUND,
                       "can't copy %s: the session had no such container\n`vmctl session diff` "
                       "shows its paths, and " VMCTL_VM_PREFIX "%s is the VM's own.",
                       path, within);
  if (read_disk ((Reading){ disk, task, stage, setup }, cancellable, error))
    return TRUE;
  g_prefix_error (error, "can't copy %s: ", path);
  return FALSE;
}
