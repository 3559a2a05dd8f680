/* Reads what a session has left, for a diff, a copy, a verification, a report or a replay. */
#include "history/inspect.h"

#include "agent/generations.h"
#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "evidence/activity.h"
#include "evidence/cast.h"
#include "evidence/disk.h"
#include "evidence/replay.h"
#include "evidence/report.h"
#include "history/archive.h"
#include "history/masking.h"
#include "history/stored.h"
#include "ipc/wire.h"
#include "project/changes.h"
#include "vm/accelerator.h"

VmctlEvidence *
vmctl_evidence_open (VmctlStore *store, const char *reference, GCancellable *cancellable,
                     GError **error)
{
  g_autoptr (VmctlEvidence) evidence = g_new0 (VmctlEvidence, 1);
  VmctlRecord *record = vmctl_session_find_any (store, reference, error);

  evidence->store = g_memdup2 (store, sizeof *store);
  evidence->store->data = g_strdup (store->data);
  if (record == NULL
      && (strchr (reference, '/') != NULL || g_file_test (reference, G_FILE_TEST_IS_REGULAR)))
    {
      g_clear_error (error);
      record = vmctl_archive_unpack (evidence->store, reference, &evidence->unpacked, cancellable,
                                     error);
    }
  evidence->record = record;
  /* A stand-in is enough to read the log or copy files, but not what a newer vmctl stored. */
  if (record == NULL || (record->newer && !vmctl_session_check_record (record, error))
      || !vmctl_layer_open_if_present (evidence->store, record->start.layer, &evidence->image,
                                       error))
    return NULL;
  return g_steal_pointer (&evidence);
}

void
vmctl_evidence_free (VmctlEvidence *evidence)
{
  g_clear_pointer (&evidence->image, vmctl_layer_free);
  g_clear_pointer (&evidence->unpacked, vmctl_scratch_free);
  g_clear_pointer (&evidence->redacted, vmctl_diff_free);
  vmctl_record_free (evidence->record);
  g_free (evidence->store->data);
  g_free (evidence->store);
  g_free (evidence);
}

gboolean
vmctl_evidence_check_ended (VmctlEvidence *evidence, const char *purpose, GError **error)
{
  const char *name = evidence->record->start.settings.name;

  return evidence->record->state != VMCTL_SESSION_RUNNING
         || vmctl_fail (error, BUSY,
                        "session %s is running, and must be at rest to %s\nEnd it first: vmctl "
                        "session stop %s",
                        name, purpose, name);
}

static gboolean
find_disk (VmctlEvidence *evidence, VmctlDisk *disk, GError **error)
{
  *disk = (VmctlDisk){ evidence->store, evidence->image, evidence->record->dir,
                       .kvm = g_strcmp0 (vmctl_accelerator_peek (evidence->store), "kvm") == 0 };
  if (!vmctl_evidence_check_ended (evidence, "have its disk read", error))
    return FALSE;
  /* A damaged record is the likelier cause of a missing disk. */
  return evidence->image != NULL
         || (vmctl_session_check_record (evidence->record, error)
             && vmctl_fail (error, NOT_FOUND,
                            "can't read the session's disk: the clean disk below it is "
                            "missing\nRestore the store's layers/ folder from a backup."));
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
diff_disk (VmctlEvidence *evidence, VmctlMask *mask, const VmctlActivity *activity,
           VmctlEngine engine, gboolean patch, VmctlDiff *diff, GCancellable *cancellable,
           GError **error)
{
  g_autoptr (VmctlLayer) merged = NULL;
  VmctlDisk disk;

  if (!find_disk (evidence, &disk, error)
      || (evidence->against_clean
          && !merge_with_parents (evidence, &disk, &merged, cancellable, error)))
    return FALSE;
  disk.engine = engine;
  if (!vmctl_disk_diff (&disk, activity, mask, patch, diff, cancellable, error))
    return FALSE;
  add_notes (diff->disk_summary, evidence->record);
  diff->flags = g_ptr_array_ref (activity->flags);
  return TRUE;
}

static gboolean
diff_project (VmctlEvidence *evidence, VmctlMask *mask, VmctlListing listing, VmctlDiff *diff,
              GCancellable *cancellable, GError **error)
{
  g_strfreev (diff->taken_back);
  diff->taken_back = g_strdupv (evidence->record->taken_back);
  return vmctl_session_check_stored (evidence->record, error)
         && vmctl_changes_list (evidence->store, evidence->record->dir, mask, listing, diff,
                                cancellable, error);
}

VmctlDiff *
vmctl_evidence_diff (VmctlEvidence *evidence, const char *only, const char *engine_name,
                     gboolean patch, GCancellable *cancellable, GError **error)
{
  g_autoptr (VmctlMask) mask = vmctl_masking_load (evidence->store, evidence->record, error);
  g_autoptr (VmctlDiff) diff = vmctl_diff_new ();
  int engine = vmctl_enum_parse (vmctl_engines, engine_name != NULL ? engine_name : "auto");
  VmctlListing listing =
      (patch ? VMCTL_LIST_PATCHES : 0) | (g_strcmp0 (only, "held") == 0 ? VMCTL_LIST_ONLY_HELD : 0);

  if (mask == NULL)
    return NULL;
  if (engine < 0)
    return vmctl_fail_null (error, INVALID_ARGUMENT,
                            "there is no engine '%s'\nChoose ext4, guestfs or auto.", engine_name);
  if (!vmctl_session_check_files (evidence->record, error)
      || (g_strcmp0 (only, "disk") != 0
          && !diff_project (evidence, mask, listing, diff, cancellable, error)))
    return NULL;
  if (only != NULL && !g_str_equal (only, "disk"))
    diff->disk = vmctl_list_new (&vmctl_change_type);
  else if (only != NULL || evidence->record->state != VMCTL_SESSION_RUNNING)
    {
      g_autoptr (VmctlActivity) activity = vmctl_activity_read (evidence->record->dir, error);

      if (activity == NULL
          || !diff_disk (evidence, mask, activity, (VmctlEngine) engine, patch, diff, cancellable,
                         error))
        {
          if (only == NULL)
            vmctl_error_append (error, "--only project leaves the disk out.");
          return NULL;
        }
    }
  /* A patch must apply, so it and the paths beside it stay exact. */
  if (!patch)
    vmctl_mask_value (mask, &vmctl_diff_type, diff);
  return g_steal_pointer (&diff);
}

VmctlDiff *
vmctl_evidence_examine_all (VmctlEvidence *evidence, GCancellable *cancellable, GError **error)
{
  return evidence->redacted != NULL
             ? vmctl_diff_copy (evidence->redacted)
             : vmctl_evidence_diff (evidence, NULL, NULL, TRUE, cancellable, error);
}

gboolean
vmctl_evidence_fetch (VmctlEvidence *evidence, const char *guest_path, gboolean plain_only,
                      const char *stage, GCancellable *cancellable, GError **error)
{
  const char *project = evidence->record->start.settings.project;
  g_autofree char *path =
      *guest_path == '/'
          ? g_strdup (guest_path)
          : vmctl_path (project != NULL && *project == '/' ? project : VMCTL_GUEST_HOME,
                        guest_path);
  g_autofree char *plain = g_canonicalize_filename (path, "/");
  VmctlDisk disk;

  if (!find_disk (evidence, &disk, error))
    return FALSE;
  if (!evidence->record->end.disk_clean.value)
    vmctl_notice (&evidence->store->progress,
                  "the session did not end cleanly, so its last writes may be missing");
  if (project != NULL && g_str_has_prefix (plain, project)
      && strchr ("/", plain[strlen (project)]) != NULL)
    return vmctl_fail (error, NOT_FOUND,
                       "can't copy %s: the project is not on the session's disk\n`vmctl session "
                       "diff --patch` shows what the session changed there.",
                       plain);
  disk.plain_only = plain_only;
  return vmctl_disk_copy (&disk, path, stage, cancellable, error);
}

VmctlVerification *
vmctl_evidence_verify (VmctlEvidence *evidence, const char *digest, GCancellable *cancellable,
                       GError **error)
{
  if (digest != NULL
      && (strlen (digest) != VMCTL_LOG_DIGEST_LENGTH
          || strspn (digest, G_CSET_DIGITS "abcdefABCDEF") != VMCTL_LOG_DIGEST_LENGTH))
    return vmctl_fail_null (error, INVALID_ARGUMENT,
                            "'%s' is not a digest\nGive all 64 hexadecimal digits that were "
                            "printed when the session ended.",
                            digest);
  if (!vmctl_evidence_check_ended (evidence, "be verified", error))
    return NULL;
  return vmctl_session_verify (&(VmctlSealed){ evidence->record, evidence->image, digest },
                               cancellable, error);
}

/* A part that can't be read is itself a finding, and no reason to withhold the rest. */
static void
note_problem (GStrv *problems, VmctlMask *mask, GError **failure)
{
  vmctl_mask_text (mask, (const char **) &(*failure)->message);
  vmctl_strv_add (problems, g_strdelimit ((*failure)->message, "\n", '\0'));
  g_clear_error (failure);
}

char *
vmctl_evidence_report (VmctlEvidence *evidence, GCancellable *cancellable, GError **error)
{
  VmctlRecord *record = evidence->record;
  g_autoptr (VmctlVerification) verified =
      vmctl_evidence_check_ended (evidence, "be reported on", error)
              && vmctl_session_check_files (record, error)
          ? vmctl_evidence_verify (evidence, NULL, cancellable, error)
          : NULL;
  g_autoptr (VmctlActivity) activity =
      verified != NULL ? vmctl_activity_read (evidence->record->dir, error) : NULL;
  g_autoptr (VmctlMask) mask =
      activity != NULL ? vmctl_masking_load (evidence->store, record, error) : NULL;
  g_autoptr (VmctlDiff) diff = vmctl_diff_new ();
  g_auto (GStrv) problems = g_new0 (char *, 1);
  g_autoptr (GError) failure = NULL;

  if (mask == NULL)
    return NULL;
  if (!diff_project (evidence, mask, VMCTL_LIST_PATCHES, diff, cancellable, &failure))
    {
      note_problem (&problems, mask, &failure);
      g_clear_pointer (&diff->project, g_ptr_array_unref);
    }
  if (!diff_disk (evidence, mask, activity, VMCTL_ENGINE_AUTO, TRUE, diff, cancellable, &failure))
    note_problem (&problems, mask, &failure);
  if (g_cancellable_set_error_if_cancelled (cancellable, error))
    return NULL;

  /* Masking comes before the page cuts any text short, which could leave a piece of a secret. */
  vmctl_mask_value (mask, &vmctl_record_type, record);
  vmctl_mask_value (mask, &vmctl_activity_type, activity);
  vmctl_mask_value (mask, &vmctl_diff_type, diff);
  return vmctl_report_render (&(VmctlReportParts){ record, diff, activity, verified, problems },
                              error);
}

gboolean
vmctl_evidence_replay (VmctlEvidence *evidence, VmctlReplayFunc func, gpointer data, GError **error)
{
  g_autofree char *path = vmctl_path (evidence->record->dir, VMCTL_SESSION_RECORDING);

  if (!g_file_test (path, G_FILE_TEST_EXISTS))
    return vmctl_fail (error, NOT_FOUND,
                       "session %s has no recording\nIt was started with --no-record, or ended "
                       "before its command began.",
                       evidence->record->start.settings.name);

  g_autoptr (VmctlMask) mask = vmctl_masking_load (evidence->store, evidence->record, error);

  return mask != NULL && vmctl_replay_masked (path, mask, func, data, error);
}
