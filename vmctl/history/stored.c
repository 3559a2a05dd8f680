/* Ties a session's record, plan and request together, and finds out whether they can be trusted. */
#include "history/stored.h"

#include "base/crypto.h"
#include "base/error.h"
#include "base/files.h"
#include "base/json.h"
#include "base/program.h"
#include "evidence/log.h"
#include "history/record.h"
#include "project/changes.h"
#include "project/layout.h"
#include "project/plan.h"
#include "project/stored-plan.h"
#include "store/checked.h"

#define SALT_BYTES 16

void
vmctl_session_tie_files (JsonObject *record, JsonObject *plan, JsonObject *request)
{
  json_object_set_string_member (
      record, VMCTL_RECORD_REPOSITORY,
      vmctl_json_string (vmctl_share_folder (plan, VMCTL_AREA_REPOSITORY), "host"));
  json_object_set_string_member (record, VMCTL_RECORD_PLAN_CHECK,
                                 vmctl_json_string (plan, VMCTL_JSON_CHECK));
  json_object_set_string_member (record, VMCTL_RECORD_REQUEST_CHECK,
                                 vmctl_json_string (request, VMCTL_JSON_CHECK));
}

gboolean
vmctl_session_save_request (const char *dir, JsonObject *request, GError **error)
{
  g_autofree char *path = vmctl_path (dir, VMCTL_SESSION_REQUEST);
  g_autofree char *salt = vmctl_random_hex (SALT_BYTES);

  /* An export has the request's digests, which must not let anyone test guesses at a password. */
  json_object_set_string_member (request, "salt", salt);
  return vmctl_json_save_checked (request, path, error);
}

/* Whether @file, which is NULL if it is missing, is the one that @record notes under @key. */
static gboolean
is_tied (JsonObject *record, const char *key, JsonObject *file)
{
  const char *check = vmctl_json_string (file, VMCTL_JSON_CHECK);

  return !json_object_has_member (record, key)
         || (g_strcmp0 (vmctl_json_string (record, key), check) == 0
             && (file == NULL || check != NULL));
}

static gboolean
fail_untied (const char *dir, const char *name, JsonObject *file, GError **error)
{
  return vmctl_fail (error, INVALID_DATA, "%s/%s %s\n" VMCTL_JSON_DAMAGE_ADVICE, dir, name,
                     file == NULL ? "is missing" : "is not the one that the session started with");
}

JsonObject *
vmctl_session_load_request (const char *dir, JsonObject *record, GError **error)
{
  g_autofree char *path = vmctl_path (dir, VMCTL_SESSION_REQUEST);
  g_autoptr (GError) failure = NULL;
  g_autoptr (JsonObject) request = vmctl_json_load_checked (path, &failure);

  if ((request != NULL || vmctl_error_is (failure, NOT_FOUND))
      && !is_tied (record, VMCTL_RECORD_REQUEST_CHECK, request))
    {
      fail_untied (dir, VMCTL_SESSION_REQUEST, request, error);
      return NULL;
    }
  if (request == NULL)
    g_propagate_error (error, g_steal_pointer (&failure));
  return g_steal_pointer (&request);
}

/* All that a record of 0.1.0 says of its plan. */
static gboolean
has_shared_mode (JsonObject *record, JsonObject *plan)
{
  const char *mode = vmctl_json_string (record, "share");

  return mode == NULL || !g_strv_contains (VMCTL_ARGV ("live", "review"), mode)
         || (vmctl_share_has_mode (plan, mode)
             && vmctl_share_folder (plan, VMCTL_AREA_PROJECT) != NULL);
}

/* The three functions below fail for what stops an undo. They set *@damage, unless it is set, for
 * what an undo can do without. */

static gboolean
inspect_record (JsonObject *record, GError **damage, GError **error)
{
  gboolean is_newer = vmctl_json_bool (record, VMCTL_RECORD_NEWER);

  return vmctl_session_check_record (record, is_newer ? error : damage) || !is_newer;
}

static gboolean
inspect_plan (const char *dir, JsonObject *record, GError **damage, GError **error)
{
  g_autoptr (GError) failure = NULL;
  g_autoptr (JsonObject) plan =
      vmctl_stored_plan_load (dir, *damage == NULL ? damage : NULL, &failure);

  if (failure != NULL)
    {
      g_propagate_error (error, g_steal_pointer (&failure));
      return FALSE;
    }
  return (is_tied (record, VMCTL_RECORD_PLAN_CHECK, plan) && has_shared_mode (record, plan))
         || fail_untied (dir, VMCTL_SHARE_PLAN, plan, error);
}

static gboolean
inspect_unchecked_journal (const char *dir, JsonObject *record, GError **damage, GError **error)
{
  if (json_object_has_member (record, VMCTL_RECORD_PLAN_CHECK))
    return TRUE;

  g_autofree char *log = vmctl_path (dir, VMCTL_SESSION_LOG);
  g_autoptr (JsonObject) last = vmctl_log_read_last (log);
  gboolean is_seal = g_strcmp0 (vmctl_json_string (last, "type"), "seal") == 0;
  const char *sealed = is_seal ? vmctl_json_string (last, "project") : NULL;

  if (!is_seal && *damage == NULL && vmctl_json_string (record, "digest") != NULL
      && vmctl_changes_exist (dir))
    g_set_error (damage, G_IO_ERROR, G_IO_ERROR_INVALID_DATA,
                 "%s has lost its seal, so the journal can't be checked\n" VMCTL_JSON_DAMAGE_ADVICE,
                 log);
  if (sealed == NULL)
    return TRUE;

  g_autofree char *digest = vmctl_changes_digest (dir, error);

  return digest != NULL
         && (g_str_equal (digest, sealed)
             || vmctl_fail (error, INVALID_DATA,
                            "the journal in %s/" VMCTL_SHARE_JOURNAL " has changed since it was "
                            "sealed\n" VMCTL_JSON_DAMAGE_ADVICE,
                            dir));
}

static gboolean
check_no_damage (const GError *damage, GError **error)
{
  return damage == NULL
         || vmctl_fail (error, INVALID_DATA,
                        "%s\n`vmctl session undo` and `apply` can go on from what is intact.",
                        damage->message);
}

gboolean
vmctl_session_check_files (const char *dir, JsonObject *record, GError **error)
{
  g_autoptr (GError) damage = NULL;

  return vmctl_session_check_record (record, error) && inspect_plan (dir, record, &damage, error)
         && check_no_damage (damage, error);
}

gboolean
vmctl_session_check_stored (const char *dir, JsonObject *record, GError **error)
{
  g_autoptr (GError) damage = NULL;

  return vmctl_session_check_files (dir, record, error)
         && inspect_unchecked_journal (dir, record, &damage, error)
         && check_no_damage (damage, error);
}

gboolean
vmctl_session_check_restorable (const char *dir, JsonObject *record, char **damage, GError **error)
{
  g_autoptr (GError) found = NULL;

  if (!inspect_record (record, &found, error) || !inspect_plan (dir, record, &found, error)
      || !inspect_unchecked_journal (dir, record, &found, error))
    return FALSE;
  *damage = found != NULL ? g_strndup (found->message, strcspn (found->message, "\n")) : NULL;
  return TRUE;
}
