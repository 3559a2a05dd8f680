/* Opens what a session has left, and reads it for a copy, a verification or a replay. */
#include "history/inspect.h"

#include "base/error.h"
#include "base/files.h"
#include "evidence/cast.h"
#include "evidence/replay.h"
#include "history/archive.h"
#include "history/masking.h"
#include "history/redacted.h"
#include "ipc/wire.h"
#include "machine/containers.h"
#include "vm/accelerator.h"

static VmctlEvidence *
new_evidence (VmctlStore *store)
{
  VmctlEvidence *evidence = g_new0 (VmctlEvidence, 1);

  evidence->store = g_memdup2 (store, sizeof *store);
  evidence->store->data = g_strdup (store->data);
  return evidence;
}

VmctlEvidence *
vmctl_evidence_open (VmctlStore *store, const char *reference, GCancellable *cancellable,
                     GError **error)
{
  g_autoptr (VmctlEvidence) evidence = new_evidence (store);
  VmctlRecord *record = vmctl_session_find_any (store, reference, error);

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
      || !vmctl_redacted_load (record, &evidence->redacted, error)
      || !vmctl_layer_open_if_present (evidence->store, record->start.layer, &evidence->image,
                                       error))
    return NULL;
  return g_steal_pointer (&evidence);
}

VmctlEvidence *
vmctl_evidence_new (VmctlStore *store, const VmctlRecord *record, GError **error)
{
  g_autoptr (VmctlEvidence) evidence = new_evidence (store);

  evidence->record = vmctl_record_copy (record);
  return vmctl_layer_open_if_present (store, record->start.layer, &evidence->image, error)
             ? g_steal_pointer (&evidence)
             : NULL;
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

gboolean
vmctl_evidence_find_disk (VmctlEvidence *evidence, VmctlDisk *disk, GError **error)
{
  *disk = (VmctlDisk){ evidence->store,
                       evidence->image,
                       evidence->record->dir,
                       .kvm = g_strcmp0 (vmctl_accelerator_peek (evidence->store), "kvm") == 0,
                       .containers = vmctl_containers_find (evidence->image),
                       .sudo = evidence->record->start.settings.sudo };
  if (!vmctl_evidence_check_ended (evidence, "have its disk read", error)
      || !vmctl_redacted_refuse (evidence, "disk", error))
    return FALSE;
  /* A damaged record is the likelier cause of a missing disk. */
  return evidence->image != NULL
         || (vmctl_session_check_record (evidence->record, error)
             && vmctl_fail (error, NOT_FOUND,
                            "can't read the session's disk: the clean disk below it is "
                            "missing\nRestore the store's layers/ folder from a backup."));
}

gboolean
vmctl_evidence_fetch (VmctlEvidence *evidence, const char *guest_path, gboolean plain_only,
                      const char *stage, GCancellable *cancellable, GError **error)
{
  const char *project = evidence->record->start.settings.project;
  const char *within = vmctl_disk_path_within (guest_path);
  g_autofree char *path =
      *guest_path == '/' || (within > guest_path && within[-1] == ':')
          ? g_strdup (guest_path)
          : vmctl_path (project != NULL && *project == '/' ? project : VMCTL_GUEST_HOME,
                        guest_path);
  g_autofree char *plain = g_canonicalize_filename (path, "/");
  VmctlDisk disk;

  if (!vmctl_evidence_find_disk (evidence, &disk, error))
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

  VmctlSealed sealed = { evidence->record, evidence->image, digest, evidence->signers };

  return evidence->redacted != NULL ? vmctl_redacted_verify (&sealed, cancellable, error)
                                    : vmctl_session_verify (&sealed, cancellable, error);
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
