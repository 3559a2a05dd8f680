/* Takes the digests of a session's files: for its signed seal, and again to verify them. */
#include "history/sealing.h"

#include "base/crypto.h"
#include "base/files.h"
#include "base/text.h"
#include "base/units.h"
#include "evidence/cast.h"
#include "history/signers.h"
#include "history/signing.h"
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

/* The record is sealed with its warnings, so each new one needs a new draft. @fingerprint is that
 * of the key that will sign, or NULL. */
static char *
draft (VmctlLog *log, const VmctlRecord *record, VmctlSeal *seal, const char *fingerprint)
{
  g_autoptr (JsonObject) stored = vmctl_record_to_json (record);

  vmctl_record_remove_unsealed (stored);
  g_free (seal->record);
  seal->record = vmctl_json_digest (stored);
  return vmctl_log_draft_seal (log, seal, fingerprint);
}

char *
vmctl_session_find_seal_key (const char *dir, const char *digest)
{
  g_autofree char *path = vmctl_path (dir, VMCTL_SESSION_SEAL);
  g_autoptr (GString) line = vmctl_read_file (path, VMCTL_SEAL_MAX_SIZE, NULL);
  g_autofree char *actual = line != NULL ? vmctl_digest (line->str, line->len) : NULL;
  g_autoptr (VmctlEvent) seal =
      actual != NULL && g_strcmp0 (actual, digest) == 0
          ? vmctl_value_parse (&vmctl_event_type, line->str, line->len, NULL)
          : NULL;

  return seal != NULL ? g_strdup (seal->key) : NULL;
}

/* Gives the line that it has signed with @key, or else adds a warning to @record. */
static char *
draft_and_sign (VmctlStore *store, const char *dir, VmctlLog *log, VmctlRecord *record,
                VmctlSeal *seal, const char *key, const char *agent)
{
  g_autoptr (GError) failure = NULL;
  g_autofree char *fingerprint = vmctl_signing_find_fingerprint (store, key);
  g_autofree char *line = draft (log, record, seal, fingerprint);
  g_autofree char *signature = vmctl_sign (store, key, agent, line, NULL, &failure);

  if (signature != NULL && vmctl_signing_save (dir, VMCTL_SESSION_SEAL, line, signature, &failure))
    return g_steal_pointer (&line);

  g_autofree char *warning =
      key != NULL ? g_strdup_printf ("the seal is not signed with your key, so vmctl turned to its "
                                     "own: %s",
                                     g_strdelimit (failure->message, "\n", '\0'))
                  : g_strdup_printf ("the seal is not signed: %s", failure->message);

  vmctl_strv_add (&record->warnings, warning);
  return NULL;
}

gboolean
vmctl_session_seal (VmctlStore *store, const char *dir, VmctlLog *log, VmctlRecord *record,
                    const char *agent, GError **error)
{
  record->ended = vmctl_timestamp_now ();
  vmctl_log_write (log, &(VmctlEvent){ VMCTL_EVENT_END, .end = record->end });

  const char *key = record->start.settings.signing_key;
  g_autoptr (VmctlSeal) seal = measure (dir, NULL);
  g_autofree char *line = draft_and_sign (store, dir, log, record, seal, key, agent);

  /* A session can outlast the agent that held its key. */
  if (line == NULL && key != NULL)
    line = draft_and_sign (store, dir, log, record, seal, NULL, NULL);
  if (line == NULL)
    line = draft (log, record, seal, NULL);
  vmctl_log_write_seal (log, line);
  record->digest = g_strdup (log->digest);
  return vmctl_session_save (dir, record, error);
}

/* Only a seal of 0.1.0 may have no signature. Its log and its record name nobody. */
static gboolean
was_never_signed (const VmctlRecord *record)
{
  g_autofree char *log = vmctl_path (record->dir, VMCTL_SESSION_LOG);
  g_autoptr (VmctlEvent) last = vmctl_log_read_last (log);

  return record->start.version == NULL && (last == NULL || last->session == NULL)
         && !vmctl_session_has_file (record->dir, VMCTL_SESSION_SEAL)
         && !vmctl_session_has_file (record->dir, VMCTL_SESSION_SEAL VMCTL_SIGNATURE_SUFFIX);
}

gboolean
vmctl_session_check_signer (const VmctlSealed *sealed, VmctlVerification *result,
                            GCancellable *cancellable, GError **error)
{
  const VmctlRecord *record = sealed->record;
  g_autofree char *path = vmctl_path (record->dir, VMCTL_SESSION_SEAL);
  g_autoptr (GString) line = vmctl_read_file (path, VMCTL_SEAL_MAX_SIZE, NULL);
  g_autofree char *digest = line != NULL ? vmctl_digest (line->str, line->len) : NULL;
  g_autoptr (VmctlEvent) seal =
      line != NULL ? vmctl_value_parse (&vmctl_event_type, line->str, line->len, NULL) : NULL;

  if (was_never_signed (record))
    vmctl_seal_add_check (result, "signer", sealed->signers == NULL,
                          "the seal is unsigned, as all of vmctl 0.1.0 are",
                          "the seal is unsigned, as all of vmctl 0.1.0 are, so it has none of your "
                          "signers");
  else if (line == NULL)
    vmctl_seal_add_check (result, "signer", FALSE, NULL,
                          "the signed seal is missing: it was removed, or could not be made");
  else if (seal == NULL || seal->type != VMCTL_EVENT_SEAL || seal->user == NULL
           || seal->machine == NULL || g_strcmp0 (seal->session, record->start.id) != 0
           || g_strcmp0 (digest, result->digest) != 0)
    vmctl_seal_add_check (result, "signer", FALSE, NULL,
                          "the signed seal is not this session's, or the log's end was changed");
  else
    return vmctl_signers_check (
        &(VmctlSigned){ "signer", "the seal", path, seal->user, seal->machine }, sealed->signers,
        result, &result->signer, cancellable, error);
  return TRUE;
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

  g_autoptr (VmctlVerification) result = vmctl_seal_verify (sealed, now, error);

  if (result == NULL || sealed->quick)
    return g_steal_pointer (&result);
  if (now->project != NULL)
    {
      /* The seal covers the journal's entries, and those hold the digests of all contents. */
      gboolean is_whole = vmctl_changes_verify (dir, cancellable, &damage);

      vmctl_seal_add_check (result, "journal", is_whole, "every version in the journal can be read",
                            is_whole ? NULL : g_strdelimit (damage->message, "\n", '\0'));
    }
  /* A session that was never sealed has failed for that already. */
  if (sealed->record->digest == NULL && !result->ok)
    return g_steal_pointer (&result);
  return vmctl_session_check_signer (sealed, result, cancellable, error) ? g_steal_pointer (&result)
                                                                         : NULL;
}
