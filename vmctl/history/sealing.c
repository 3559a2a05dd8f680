/* What a session's seal holds: writing it at the session's end, and measuring it again. */
#include "history/sealing.h"

#include "base/crypto.h"
#include "base/files.h"
#include "base/json.h"
#include "base/program.h"
#include "base/units.h"
#include "history/record.h"
#include "project/changes.h"
#include "project/layout.h"
#include "project/stored-plan.h"
#include "store/checked.h"

static void
add_file (JsonObject *seal, const char *key, const char *dir, const char *name)
{
  g_autofree char *path = vmctl_path (dir, name);
  g_autofree char *digest = vmctl_digest_file (path, NULL);

  json_object_set_string_member (seal, key, digest);
}

/* @record is as in its file, or NULL if that can't be read. */
static JsonObject *
measure (const char *dir, JsonObject *record)
{
  g_autofree char *journal = vmctl_path (dir, VMCTL_SHARE_JOURNAL);
  g_autofree char *project =
      g_file_test (journal, G_FILE_TEST_IS_DIR) ? vmctl_changes_digest (dir, NULL) : NULL;
  /* These two members depend on the seal, and are checked against it and the rest. */
  g_autofree char *facts =
      record != NULL ? vmctl_json_digest (record, VMCTL_ARGV ("digest", VMCTL_JSON_CHECK)) : NULL;
  JsonObject *seal = vmctl_seal_measure (dir, project);

  json_object_set_string_member (seal, "record", facts);
  add_file (seal, "plan", dir, VMCTL_SHARE_PLAN);
  add_file (seal, "spare_plan", dir, VMCTL_SHARE_SPARE_PLAN);
  add_file (seal, "request", dir, VMCTL_SESSION_REQUEST);
  return seal;
}

gboolean
vmctl_session_seal (const char *dir, VmctlLog *log, JsonObject *record, JsonObject *end,
                    GError **error)
{
  g_autofree char *now = vmctl_timestamp_now ();

  vmctl_log_write (log, "end", end);
  vmctl_json_update (record, end);
  json_object_set_string_member (record, "ended", now);

  g_autoptr (JsonObject) seal = measure (dir, record);

  vmctl_log_write (log, "seal", seal);
  json_object_set_string_member (record, "digest", vmctl_log_get_digest (log));
  return vmctl_session_save (dir, record, error);
}

/* The seal holds the journal's entries, and those hold the digests of all contents. */
static void
check_journal (const char *dir, JsonObject *result, GCancellable *cancellable)
{
  g_autoptr (GError) failure = NULL;
  gboolean ok = vmctl_changes_verify (dir, cancellable, &failure);
  g_autofree char *why = ok ? NULL : g_strndup (failure->message, strcspn (failure->message, "\n"));

  vmctl_seal_add_check (result, "journal", ok, "every version in the journal can be read", why);
}

JsonObject *
vmctl_session_verify (const char *dir, VmctlSealed sealed, GCancellable *cancellable,
                      GError **error)
{
  g_autofree char *log = vmctl_path (dir, VMCTL_SESSION_LOG);
  g_autofree char *path = vmctl_path (dir, VMCTL_SESSION_RECORD);
  g_autoptr (JsonObject) stored = vmctl_json_load_checked (path, NULL);
  g_autoptr (JsonObject) measured = measure (dir, stored);

  if (g_cancellable_set_error_if_cancelled (cancellable, error))
    return NULL;
  sealed.log = log;
  sealed.measured = measured;

  JsonObject *result = vmctl_seal_verify (&sealed, error);

  if (result != NULL && !sealed.quick && vmctl_json_string (measured, "project") != NULL)
    check_journal (dir, result, cancellable);
  return result;
}
