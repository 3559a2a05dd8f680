/* Works out what a session changed, and the verdict on it, for a diff or a report. */
#include "agent/generations.h"
#include "base/error.h"
#include "base/files.h"
#include "base/program.h"
#include "base/text.h"
#include "evidence/activity.h"
#include "evidence/report.h"
#include "evidence/risk-files.h"
#include "history/inspect.h"
#include "history/masking.h"
#include "history/redacted.h"
#include "history/stored.h"
#include "model/overview.h"
#include "project/changes.h"

/* Examining a disk takes a second or two. A quick look includes that after a session that used root
 * or lasted this many seconds, and gives up after the second number. */
#define WORTH_THE_DISK 20
#define QUICK_SECONDS 10

typedef struct
{
  VmctlEvidence *evidence;
  VmctlExamination how;
  VmctlMask *mask;
  VmctlActivity *activity; /* NULL unless the whole session or its disk is wanted. */
  VmctlDiff *diff;
  gboolean disk_waits;
  GCancellable *cancellable;
} Examiner;

static void
examiner_clear (Examiner *self)
{
  g_clear_pointer (&self->mask, vmctl_mask_free);
  g_clear_pointer (&self->activity, vmctl_activity_free);
  g_clear_pointer (&self->diff, vmctl_diff_free);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Examiner, examiner_clear)

static gboolean
is_only (const Examiner *self, const char *part)
{
  return g_strcmp0 (self->how.only, part) == 0;
}

G_GNUC_PRINTF (2, 3)
static void
note_unexamined (VmctlDiff *diff, const char *format, ...)
{
  va_list args;

  va_start (args, format);

  g_autofree char *sentence = g_strdup_vprintf (format, args);

  va_end (args);
  *sentence = g_ascii_toupper (*sentence);
  vmctl_strv_add (&diff->verdict.unexamined, sentence);
}

/* Takes the @failure of a part, which may be NULL. Unless the caller tolerates that, it is an
 * error. */
static gboolean
get_past (Examiner *self, GError *failure, GError **error)
{
  if (failure == NULL)
    return TRUE;
  if (!self->how.tolerant || vmctl_error_is (failure, CANCELLED))
    {
      g_propagate_error (error, failure);
      return FALSE;
    }
  note_unexamined (self->diff, "%s.", g_strdelimit (failure->message, "\n", '\0'));
  self->diff->verdict.unreadable = TRUE;
  g_error_free (failure);
  return TRUE;
}

/* The reader compares only one layer with the layers below, so the layer of a resumed session is
 * first merged with those of the sessions before it. */
static gboolean
merge_with_parents (VmctlEvidence *evidence, VmctlDisk *disk, VmctlLayer **merged,
                    GCancellable *cancellable, GError **error)
{
  VmctlLayer *clean = evidence->image;

  while (clean != NULL && g_strcmp0 (clean->id, evidence->record->start.clean_layer) != 0)
    clean = clean->parent;
  if (clean == NULL)
    return TRUE;
  *merged = vmctl_generation_from_disk (evidence->store, evidence->record->dir, evidence->image,
                                        clean, cancellable, error);
  if (*merged == NULL)
    return FALSE;
  disk->image = clean;
  disk->dir = (*merged)->dir;
  return TRUE;
}

static void
add_notes (VmctlDiskSummary *summary, const VmctlRecord *record)
{
  g_autofree char *fallback =
      summary->fallback_reason != NULL
          ? g_strdup_printf ("libguestfs read the file system, since %s.", summary->fallback_reason)
          : NULL;
  g_autofree char *omitted =
      g_strdup_printf ("There are too many changes to list: %" G_GINT64_FORMAT
                       " are only counted. Flagged ones have room of their own.",
                       summary->omitted);
  g_autofree char *unowned = g_strdup_printf (
      "Written blocks that no file owns, as deleted files leave them: %" G_GINT64_FORMAT ".",
      summary->unowned_blocks.value);

  if (!record->end.disk_clean.value)
    vmctl_strv_add (&summary->notes,
                    "The session did not end cleanly, so its last writes may be missing.");
  if (fallback != NULL)
    vmctl_strv_add (&summary->notes, fallback);
  if (summary->omitted > 0)
    vmctl_strv_add (&summary->notes, omitted);
  if (summary->unowned_blocks.value > 0)
    vmctl_strv_add (&summary->notes, unowned);
}

static gboolean
read_disk (Examiner *self, GError **error)
{
  VmctlEvidence *evidence = self->evidence;
  g_autoptr (VmctlLayer) merged = NULL;
  VmctlDisk disk;

  if (!vmctl_evidence_find_disk (evidence, &disk, error)
      || (self->how.against_clean
          && !merge_with_parents (evidence, &disk, &merged, self->cancellable, error)))
    return FALSE;
  disk.engine = self->how.disk == VMCTL_DISK_IF_QUICK ? VMCTL_ENGINE_EXT4 : self->how.engine;
  disk.seconds = self->how.disk == VMCTL_DISK_IF_QUICK ? QUICK_SECONDS : 0;
  if (!vmctl_disk_diff (&disk, self->activity, self->mask, self->how.patches, self->diff,
                        self->cancellable, error))
    return FALSE;
  add_notes (self->diff->disk_summary, evidence->record);
  return TRUE;
}

static gboolean
is_worth_a_quick_look (const Examiner *self)
{
  const VmctlRecord *record = self->evidence->record;

  return record->end.disk_clean.value
         && (self->activity->used_root || vmctl_record_seconds (record) >= WORTH_THE_DISK);
}

static gboolean
examine_disk (Examiner *self, GError **error)
{
  const VmctlRecord *record = self->evidence->record;
  GError *failure = NULL;

  if (self->how.only == NULL && record->state == VMCTL_SESSION_RUNNING)
    {
      note_unexamined (self->diff, "The VM's disk can't be examined until the session has ended.");
      return TRUE;
    }
  self->disk_waits = self->how.disk == VMCTL_DISK_LATER
                     || (self->how.disk == VMCTL_DISK_IF_QUICK
                         && !(is_worth_a_quick_look (self) && read_disk (self, NULL)));
  if (self->disk_waits)
    note_unexamined (self->diff,
                     "The VM's disk is not yet examined; `vmctl session diff %s` does that.",
                     record->start.settings.name);
  else if (self->how.disk == VMCTL_DISK_NOW && !read_disk (self, &failure)
           && self->how.only == NULL)
    vmctl_error_append (&failure, "--only project leaves the disk out.");
  else if (failure == NULL && !record->end.disk_clean.value)
    note_unexamined (self->diff,
                     "The session did not end cleanly, so the disk may lack its last writes.");
  if (record->start.parent != NULL && !self->how.against_clean)
    note_unexamined (self->diff,
                     "It went on from the disk of session %s, whose changes are not judged here.",
                     record->start.parent);
  return get_past (self, failure, error);
}

static gboolean
examine_project (Examiner *self, GError **error)
{
  const VmctlRecord *record = self->evidence->record;
  VmctlListing listing = (self->how.patches ? VMCTL_LIST_PATCHES : 0)
                         | (is_only (self, "held") ? VMCTL_LIST_ONLY_HELD : 0);
  GError *failure = NULL;

  g_strfreev (self->diff->taken_back);
  self->diff->taken_back = g_strdupv (record->taken_back);
  if (vmctl_session_check_stored (record, &failure))
    vmctl_changes_list (self->evidence->store, record->dir, self->mask, listing, self->diff,
                        self->cancellable, &failure);
  return get_past (self, failure, error);
}

static void
add_sentences (GStrv *to, GStrv sentences)
{
  for (; sentences != NULL && *sentences != NULL; sentences++)
    if (!g_strv_contains ((const char *const *) *to, *sentences))
      vmctl_strv_add (to, *sentences);
}

/* What a reader must know in order to weigh the findings. */
static gboolean
add_circumstances (Examiner *self, GError **error)
{
  const VmctlSessionStart *start = &self->evidence->record->start;
  VmctlSessionVerdict *verdict = &self->diff->verdict;
  g_autofree char *cache = vmctl_text_join_words ((const char *const *) start->settings.cache);
  g_auto (GStrv) changed_rules = vmctl_risks_list_changes (self->evidence->store, error);
  g_auto (GStrv) weakened = vmctl_risks_list_weakened (self->evidence->store);

  add_sentences (&verdict->changed_rules, changed_rules);
  add_sentences (&verdict->loosened, start->loosened);
  add_sentences (&verdict->loosened, weakened);
  if (self->activity != NULL)
    add_sentences (&verdict->loosened, self->activity->loosened);
  if (self->activity != NULL)
    add_sentences (&verdict->unexamined, self->activity->conversation->unexamined);
  if (*cache != '\0')
    note_unexamined (self->diff, "Its cache outlives the revert, and is not examined: %s.", cache);
  return changed_rules != NULL;
}

static gboolean
examine_stored (Examiner *self, GError **error)
{
  const VmctlRecord *record = self->evidence->record;
  gboolean wants_disk = self->how.only == NULL || is_only (self, "disk");

  self->diff = vmctl_diff_copy (&(VmctlDiff){ record->start.id, record->start.settings.project });
  if (wants_disk)
    self->diff->flags = g_ptr_array_ref (self->activity->flags);
  else
    self->diff->disk = vmctl_list_new (&vmctl_change_type);
  return (is_only (self, "disk") || examine_project (self, error))
         && (!wants_disk || examine_disk (self, error))
         && (is_only (self, "held") || add_circumstances (self, error));
}

/* A redacted export has its diff, which only needs narrowing. */
static void
examine_redacted (Examiner *self)
{
  VmctlDiff *diff = self->diff = vmctl_diff_copy (self->evidence->redacted);

  if (is_only (self, "disk") || is_only (self, "held"))
    {
      g_ptr_array_set_size (diff->commits, 0);
      g_ptr_array_set_size (diff->refs, 0);
      for (guint i = diff->project->len; i-- > 0;)
        if (is_only (self, "disk") || ((VmctlChange *) diff->project->pdata[i])->digest == NULL)
          g_ptr_array_remove_index (diff->project, i);
    }
  if (self->how.only != NULL && !is_only (self, "disk"))
    {
      g_clear_pointer (&diff->disk, g_ptr_array_unref);
      g_clear_pointer (&diff->packages, g_ptr_array_unref);
      g_clear_pointer (&diff->disk_summary, vmctl_disk_summary_free);
      g_clear_pointer (&diff->flags, g_ptr_array_unref);
      diff->disk = vmctl_list_new (&vmctl_change_type);
    }
}

static void
count_lines (VmctlChange *change)
{
  const char *hunks = change->patch != NULL ? strstr (change->patch, "\n@@ ") : NULL;

  /* A redacted export has the counts of the original patch. */
  if (hunks == NULL || change->insertions.is_set)
    return;
  change->insertions = change->deletions = VMCTL_SOME (0);
  /* A change of type is two patches, each with its own header. */
  for (const char *end = hunks; end != NULL; end = strchr (end + 1, '\n'))
    {
      if (end[1] == 'd' && (end = strstr (end, "\n@@ ")) == NULL)
        break;
      change->insertions.value += end[1] == '+';
      change->deletions.value += end[1] == '-';
    }
}

static void
drop_patch (VmctlChange *change)
{
  g_clear_pointer ((char **) &change->patch, g_free);
}

static void
for_each_change (VmctlDiff *diff, void (*func) (VmctlChange *change))
{
  VMCTL_FOREACH (VmctlCommit, commit, diff->commits)
    VMCTL_FOREACH (VmctlChange, change, commit->changes)
      func (change);
  VMCTL_FOREACH (VmctlChange, change, diff->project)
    func (change);
  if (diff->disk != NULL)
    VMCTL_FOREACH (VmctlChange, change, diff->disk)
      func (change);
}

/* Sets the mask, the activity and the diff of @self. */
static gboolean
examine (Examiner *self, GError **error)
{
  VmctlEvidence *evidence = self->evidence;
  const VmctlRecord *record = evidence->record;

  if ((self->mask = vmctl_masking_load (evidence->store, record, error)) == NULL
      || (evidence->redacted == NULL && !vmctl_session_check_files (record, error))
      || ((self->how.only == NULL || is_only (self, "disk"))
          && (self->activity = vmctl_activity_read (evidence->store, record->dir, error)) == NULL))
    return FALSE;
  if (evidence->redacted != NULL)
    examine_redacted (self);
  else if (!examine_stored (self, error))
    return FALSE;
  for_each_change (self->diff, self->how.patches ? count_lines : drop_patch);
  vmctl_diff_find (self->diff);
  if (self->how.only == NULL && !self->how.against_clean && !record->exported
      && record->state != VMCTL_SESSION_RUNNING)
    vmctl_findings_keep (evidence->store, record, self->diff, self->activity, self->disk_waits);
  return TRUE;
}

VmctlDiff *
vmctl_evidence_diff (VmctlEvidence *evidence, VmctlExamination how, GCancellable *cancellable,
                     GError **error)
{
  g_auto (Examiner) self = { evidence, how, .cancellable = cancellable };

  self.how.patches |= how.counts;
  if (!examine (&self, error))
    return NULL;
  /* A patch must apply, so it and the paths beside it stay exact. */
  if (!how.patches)
    {
      for_each_change (self.diff, drop_patch);
      vmctl_mask_value (self.mask, &vmctl_diff_type, self.diff);
    }
  return g_steal_pointer (&self.diff);
}

VmctlDiff *
vmctl_evidence_examine_all (VmctlEvidence *evidence, GCancellable *cancellable, GError **error)
{
  return vmctl_evidence_diff (evidence, (VmctlExamination){ .patches = TRUE, .tolerant = TRUE },
                              cancellable, error);
}

VmctlFindings *
vmctl_evidence_find (VmctlEvidence *evidence, VmctlDiskEffort disk, GCancellable *cancellable,
                     GError **error)
{
  g_auto (Examiner) self = { evidence,
                             { .tolerant = TRUE, .disk = disk },
                             .cancellable = cancellable };

  return examine (&self, error) ? vmctl_findings_new (self.diff, self.activity, self.disk_waits)
                                : NULL;
}

char *
vmctl_evidence_report (VmctlEvidence *evidence, GCancellable *cancellable, GError **error)
{
  VmctlRecord *record = evidence->record;
  g_auto (Examiner) self = { evidence,
                             { .patches = TRUE, .tolerant = TRUE },
                             .cancellable = cancellable };
  g_autoptr (VmctlVerification) verified =
      vmctl_evidence_check_ended (evidence, "be reported on", error) && examine (&self, error)
          ? vmctl_evidence_verify (evidence, NULL, cancellable, error)
          : NULL;

  /* Masking comes before the page cuts any text short, which could leave a piece of a secret. */
  if (verified == NULL
      || !vmctl_redact_diff (evidence, self.mask, VMCTL_FOR_REPORT, self.diff, error))
    return NULL;
  vmctl_mask_value (self.mask, &vmctl_record_type, record);
  vmctl_mask_value (self.mask, &vmctl_activity_type, self.activity);
  return vmctl_report_render (&(VmctlReportParts){ record, self.diff, self.activity, verified },
                              error);
}
