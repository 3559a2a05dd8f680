/* Puts a session's record, log, disk and project changes before those who judge them. */
#include "history/inspect.h"

#include "agent/generations.h"
#include "base/error.h"
#include "base/files.h"
#include "base/json.h"
#include "base/program.h"
#include "evidence/activity.h"
#include "evidence/cast.h"
#include "evidence/disk.h"
#include "evidence/masked-replay.h"
#include "evidence/report.h"
#include "history/archive.h"
#include "history/masking.h"
#include "history/record.h"
#include "history/sealing.h"
#include "history/stored.h"
#include "ipc/wire.h"
#include "project/changes.h"
#include "vm/accelerator.h"

#define DIGEST_LENGTH 64

VmctlEvidence *
vmctl_evidence_open (VmctlStore *store, const char *reference, GCancellable *cancellable,
                     GError **error)
{
  g_autoptr (VmctlEvidence) evidence = g_new0 (VmctlEvidence, 1);
  g_autoptr (GError) failure = NULL;

  *evidence = (VmctlEvidence){ g_memdup2 (store, sizeof *store),
                               vmctl_session_find_any (store, reference, &failure) };
  evidence->store->data = g_strdup (store->data);
  if (evidence->record == NULL
      && (strchr (reference, '/') != NULL || g_file_test (reference, G_FILE_TEST_IS_REGULAR)))
    evidence->record =
        vmctl_archive_unpack (evidence->store, reference, &evidence->unpacked, cancellable, error);
  else if (evidence->record == NULL)
    g_propagate_error (error, g_steal_pointer (&failure));
  /* A stand-in is enough to read the log or copy files, but not what a newer vmctl stored. */
  if (evidence->record == NULL
      || (vmctl_json_bool (evidence->record, VMCTL_RECORD_NEWER)
          && !vmctl_session_check_record (evidence->record, error))
      || !vmctl_layer_open_if_present (
          evidence->store, vmctl_json_string (evidence->record, "layer"), &evidence->image, error))
    return NULL;
  evidence->dir = vmctl_session_dir (evidence->store, vmctl_json_string (evidence->record, "id"));
  return g_steal_pointer (&evidence);
}

void
vmctl_evidence_free (VmctlEvidence *evidence)
{
  g_clear_pointer (&evidence->image, vmctl_layer_free);
  g_clear_pointer (&evidence->unpacked, vmctl_scratch_free);
  g_clear_pointer (&evidence->record, json_object_unref);
  g_free (evidence->store->data);
  g_free (evidence->store);
  g_free (evidence->dir);
  g_free (evidence);
}

gboolean
vmctl_evidence_check_ended (VmctlEvidence *evidence, const char *purpose, GError **error)
{
  const char *name = vmctl_json_string (evidence->record, "name");

  return !vmctl_session_is_running (evidence->record)
         || vmctl_fail (error, BUSY,
                        "session %s is running, and must be at rest to %s\nEnd it first: vmctl "
                        "session stop %s",
                        name, purpose, name);
}

static JsonObject *
read_activity (VmctlEvidence *evidence, GError **error)
{
  g_autofree char *log = vmctl_path (evidence->dir, VMCTL_SESSION_LOG);

  return vmctl_activity_read (log, error);
}

static gboolean
find_disk (VmctlEvidence *evidence, VmctlDisk *disk, GError **error)
{
  *disk = (VmctlDisk){ evidence->store, evidence->image, evidence->dir,
                       .kvm = g_strcmp0 (vmctl_accelerator_peek (evidence->store), "kvm") == 0 };
  return vmctl_evidence_check_ended (evidence, "have its disk read", error)
         && (evidence->image != NULL || vmctl_session_check_record (evidence->record, error))
         && (evidence->image != NULL
             || vmctl_fail (error, NOT_FOUND,
                            "can't read the session's disk: the clean disk below it is "
                            "missing\nRestore the store's layers/ folder from a backup."));
}

/* The reader compares one layer with what is below it, so a resumed session's are made one. */
static gboolean
merge_with_parents (VmctlEvidence *evidence, VmctlDisk *disk, VmctlLayer **merged,
                    GCancellable *cancellable, GError **error)
{
  const char *id = vmctl_json_string (evidence->record, "clean_layer");
  VmctlLayer *clean = evidence->image;

  while (clean != NULL && g_strcmp0 (clean->id, id) != 0)
    clean = clean->parent;
  if (clean == NULL)
    return TRUE;
  *merged = vmctl_generation_from_disk (evidence->store, evidence->dir, evidence->image, clean,
                                        cancellable, error);
  if (*merged == NULL)
    return FALSE;
  disk->image = clean;
  disk->dir = (*merged)->dir;
  return TRUE;
}

static void
add_notes (JsonObject *summary, JsonObject *record)
{
  g_autoptr (GPtrArray) notes = g_ptr_array_new_null_terminated (1, g_free, TRUE);

  if (!vmctl_json_bool (record, "disk_clean"))
    g_ptr_array_add (
        notes, g_strdup ("The session did not end cleanly, so its last writes may be missing."));
  if (vmctl_json_string (summary, "fallback_reason") != NULL)
    g_ptr_array_add (notes, g_strdup_printf ("libguestfs read the file system, since %s.",
                                             vmctl_json_string (summary, "fallback_reason")));
  if (vmctl_json_int (summary, "omitted") > 0)
    g_ptr_array_add (notes,
                     g_strdup_printf ("There are too many changes to list: %" G_GINT64_FORMAT
                                      " are only counted. Flagged ones have room of their own.",
                                      vmctl_json_int (summary, "omitted")));
  if (vmctl_json_int (summary, "unowned_blocks") > 0)
    g_ptr_array_add (
        notes,
        g_strdup_printf (
            "Written blocks that no file owns, as deleted files leave them: %" G_GINT64_FORMAT ".",
            vmctl_json_int (summary, "unowned_blocks")));
  vmctl_json_set_strv (summary, "notes", (const char *const *) notes->pdata);
}

static gboolean
diff_disk (VmctlEvidence *evidence, VmctlMask *mask, JsonObject *activity, const char *engine,
           gboolean patch, JsonObject *result, GCancellable *cancellable, GError **error)
{
  g_autoptr (JsonObject) setup = json_object_new ();
  g_autoptr (VmctlLayer) merged = NULL;
  VmctlDisk disk;

  if (!find_disk (evidence, &disk, error)
      || (evidence->against_clean
          && !merge_with_parents (evidence, &disk, &merged, cancellable, error)))
    return FALSE;
  json_object_set_member (setup, "files", json_object_dup_member (activity, "files"));
  /* Not the fingerprints: that an agent saves its stand-in on its disk is no finding. */
  vmctl_json_copy (setup, vmctl_mask_describe (mask), VMCTL_ARGV ("rules"));
  disk.setup = setup;
  disk.engine = engine;
  if (!vmctl_disk_diff (&disk, patch, result, cancellable, error))
    return FALSE;
  add_notes (vmctl_json_object (result, "disk_summary"), evidence->record);
  json_object_set_member (result, "flags", json_object_dup_member (activity, "flags"));
  return TRUE;
}

static gboolean
diff_project (VmctlEvidence *evidence, VmctlMask *mask, gboolean patch, JsonObject *result,
              GCancellable *cancellable, GError **error)
{
  return vmctl_session_check_stored (evidence->dir, evidence->record, error)
         && vmctl_changes_list (evidence->store, evidence->dir, mask, patch, result, cancellable,
                                error);
}

static JsonObject *
diff_exactly (VmctlEvidence *evidence, VmctlMask *mask, const char *only, const char *engine,
              gboolean patch, GCancellable *cancellable, GError **error)
{
  g_autoptr (JsonObject) result = json_object_new ();

  json_object_set_array_member (result, "project", json_array_new ());
  json_object_set_array_member (result, "refs", json_array_new ());
  json_object_set_array_member (result, "disk", json_array_new ());
  if (!vmctl_disk_check_engine (engine, error)
      || !vmctl_session_check_files (evidence->dir, evidence->record, error)
      || (g_strcmp0 (only, "disk") != 0
          && !diff_project (evidence, mask, patch, result, cancellable, error)))
    return NULL;
  if (g_strcmp0 (only, "project") == 0)
    return g_steal_pointer (&result);
  if (only == NULL && vmctl_session_is_running (evidence->record))
    {
      json_object_set_null_member (result, "disk");
      return g_steal_pointer (&result);
    }

  g_autoptr (JsonObject) activity = read_activity (evidence, error);

  if (activity != NULL
      && diff_disk (evidence, mask, activity, engine, patch, result, cancellable, error))
    return g_steal_pointer (&result);
  if (only == NULL)
    vmctl_error_append (error, "--only project leaves the disk out.");
  return NULL;
}

JsonObject *
vmctl_evidence_diff (VmctlEvidence *evidence, const char *only, const char *engine, gboolean patch,
                     GCancellable *cancellable, GError **error)
{
  g_autoptr (VmctlMask) mask = vmctl_masking_load (evidence->store, evidence->record, error);
  JsonObject *result =
      mask != NULL ? diff_exactly (evidence, mask, only, engine, patch, cancellable, error) : NULL;

  /* A patch must apply, so it and the paths beside it stay exact. */
  if (result != NULL && !patch)
    vmctl_mask_object (mask, result);
  return result;
}

gboolean
vmctl_evidence_fetch (VmctlEvidence *evidence, const char *guest_path, gboolean plain_only,
                      const char *stage, GCancellable *cancellable, GError **error)
{
  g_autofree char *project = vmctl_json_dup_bytes (evidence->record, "project");
  g_autofree char *path =
      *guest_path == '/'
          ? g_strdup (guest_path)
          : vmctl_path (project != NULL && *project == '/' ? project : VMCTL_GUEST_HOME,
                        guest_path);
  g_autofree char *plain = g_canonicalize_filename (path, "/");
  VmctlDisk disk;

  if (!find_disk (evidence, &disk, error))
    return FALSE;
  if (!vmctl_json_bool (evidence->record, "disk_clean"))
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

JsonObject *
vmctl_evidence_verify (VmctlEvidence *evidence, const char *digest, GCancellable *cancellable,
                       GError **error)
{
  if (digest != NULL
      && (strlen (digest) != DIGEST_LENGTH
          || strspn (digest, G_CSET_DIGITS "abcdefABCDEF") != DIGEST_LENGTH))
    return vmctl_fail_null (error, INVALID_ARGUMENT,
                            "'%s' is not a digest\nGive all 64 hexadecimal digits that were "
                            "printed when the session ended.",
                            digest);
  if (!vmctl_evidence_check_ended (evidence, "be verified", error))
    return NULL;

  VmctlSealed sealed = { .record = evidence->record,
                         .image = evidence->image,
                         .digest = digest,
                         .is_export = evidence->unpacked != NULL };

  return vmctl_session_verify (evidence->dir, sealed, cancellable, error);
}

/* A part that can't be read is itself a finding, and no reason to withhold the rest. */
static void
note_problem (JsonObject *diff, GError **failure)
{
  g_autofree char *line = g_strndup ((*failure)->message, strcspn ((*failure)->message, "\n"));

  vmctl_json_append_string (diff, "problems", line);
  g_clear_error (failure);
}

char *
vmctl_evidence_report (VmctlEvidence *evidence, GCancellable *cancellable, GError **error)
{
  g_autoptr (JsonObject) verified =
      vmctl_evidence_check_ended (evidence, "be reported on", error)
              && vmctl_session_check_files (evidence->dir, evidence->record, error)
          ? vmctl_evidence_verify (evidence, NULL, cancellable, error)
          : NULL;
  g_autoptr (JsonObject) activity = verified != NULL ? read_activity (evidence, error) : NULL;
  g_autoptr (VmctlMask) mask =
      activity != NULL ? vmctl_masking_load (evidence->store, evidence->record, error) : NULL;
  g_autoptr (JsonObject) diff = json_object_new ();
  g_autoptr (GError) failure = NULL;

  if (mask == NULL)
    return NULL;
  if (!diff_project (evidence, mask, TRUE, diff, cancellable, &failure))
    note_problem (diff, &failure);
  if (!diff_disk (evidence, mask, activity, NULL, TRUE, diff, cancellable, &failure))
    note_problem (diff, &failure);
  if (g_cancellable_set_error_if_cancelled (cancellable, error))
    return NULL;

  /* Before the page cuts any text short, which could leave a piece that no rule knows. */
  vmctl_masking_apply_to_record (mask, evidence->record);
  vmctl_mask_object (mask, activity);
  vmctl_mask_object (mask, diff);

  g_auto (GStrv) problems = vmctl_json_dup_strv (diff, "problems");

  return vmctl_report_render (
      &(VmctlReport){ evidence->record, diff, activity, verified, problems, evidence->dir }, error);
}

gboolean
vmctl_evidence_replay (VmctlEvidence *evidence, VmctlReplayFunc func, gpointer data, GError **error)
{
  g_autofree char *path = vmctl_path (evidence->dir, VMCTL_SESSION_RECORDING);

  if (!g_file_test (path, G_FILE_TEST_EXISTS))
    return vmctl_fail (error, NOT_FOUND,
                       "session %s has no recording\nIt was started with --no-record, or ended "
                       "before its command began.",
                       vmctl_json_string (evidence->record, "name"));

  g_autoptr (VmctlMask) mask = vmctl_masking_load (evidence->store, evidence->record, error);

  return mask != NULL && vmctl_replay_masked (path, mask, func, data, error);
}
