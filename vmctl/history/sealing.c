/* Takes the digests of a session's files: for its seal, and again to verify them. */
#include "history/sealing.h"

#include "base/crypto.h"
#include "base/files.h"
#include "base/units.h"
#include "evidence/cast.h"
#include "project/changes.h"
#include "project/layout.h"
#include "store/checked.h"

static char *
digest_in (const char *dir, const char *name)
{
  g_autofree char *path = vmctl_path (dir, name);

  return vmctl_digest_file (path, NULL);
}

/* @record, which this changes, is as in its file; NULL if that can't be read. It is not a
 * VmctlRecord, since one of those loses unknown members and gains any field that is new. */
static VmctlSeal *
measure (const char *dir, JsonObject *record)
{
  g_autofree char *journal = vmctl_path (dir, VMCTL_SHARE_JOURNAL);
  VmctlSeal *seal = vmctl_seal_new ();

  if (record != NULL)
    {
      vmctl_record_remove_unsealed (record);
      seal->record = vmctl_json_digest (record);
    }
  if (g_file_test (journal, G_FILE_TEST_IS_DIR))
    seal->project = vmctl_changes_digest (dir, NULL);
  seal->disk = digest_in (dir, VMCTL_LAYER_DISK);
  seal->recording = digest_in (dir, VMCTL_SESSION_RECORDING);
  seal->share = digest_in (dir, VMCTL_SHARE_FILE);
  seal->spare_share = digest_in (dir, VMCTL_SHARE_SPARE_FILE);
  seal->request = digest_in (dir, VMCTL_SESSION_REQUEST);
  return seal;
}

gboolean
vmctl_session_seal (const char *dir, VmctlLog *log, VmctlRecord *record, GError **error)
{
  record->ended = vmctl_timestamp_now ();
  vmctl_log_write (log, &(VmctlEvent){ VMCTL_EVENT_END, .end = record->end });

  g_autoptr (JsonObject) stored = vmctl_record_to_json (record);
  g_autoptr (VmctlSeal) seal = measure (dir, stored);

  vmctl_log_write (log, &(VmctlEvent){ VMCTL_EVENT_SEAL, .seal = *seal });
  record->digest = g_strdup (log->digest);
  return vmctl_session_save (dir, record, error);
}

VmctlVerification *
vmctl_session_verify (const VmctlSealed *sealed, GCancellable *cancellable, GError **error)
{
  const char *dir = sealed->record->dir;
  g_autofree char *path = vmctl_path (dir, VMCTL_SESSION_RECORD);
  g_autoptr (JsonObject) stored = vmctl_json_load_checked (path, NULL);
  g_autoptr (VmctlSeal) now = measure (dir, stored);
  g_autoptr (GError) damage = NULL;

  if (g_cancellable_set_error_if_cancelled (cancellable, error))
    return NULL;

  VmctlVerification *result = vmctl_seal_verify (sealed, now, error);

  if (result == NULL || sealed->quick || now->project == NULL)
    return result;

  /* The seal covers the journal's entries, and those hold the digests of all contents. */
  gboolean is_whole = vmctl_changes_verify (dir, cancellable, &damage);

  vmctl_seal_add_check (result, "journal", is_whole, "every version in the journal can be read",
                        is_whole ? NULL : g_strdelimit (damage->message, "\n", '\0'));
  return result;
}
