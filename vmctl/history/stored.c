/* Ties a session's record, share and request together, and checks that they can be trusted. */
#include "history/stored.h"

#include "base/crypto.h"
#include "base/error.h"
#include "base/files.h"
#include "project/areas.h"
#include "project/changes.h"
#include "project/layout.h"
#include "project/stored-share.h"
#include "store/checked.h"

#define SALT_BYTES 16

void
vmctl_session_tie_files (VmctlSessionStart *start, const VmctlShare *share,
                         const VmctlStoredRequest *request)
{
  const VmctlArea *repository = vmctl_share_find_area (share, VMCTL_AREA_REPOSITORY);

  start->repository = repository != NULL ? g_strdup (repository->host) : NULL;
  start->share_check = share != NULL ? g_strdup (share->check) : NULL;
  start->request_check = request != NULL ? g_strdup (request->check) : NULL;
}

gboolean
vmctl_session_save_request (const char *dir, VmctlStoredRequest *request, GError **error)
{
  g_autofree char *path = vmctl_path (dir, VMCTL_SESSION_REQUEST);

  /* An export has the request's digests, which must not let anyone test guesses at a password. */
  g_free (request->salt);
  request->salt = vmctl_random_hex (SALT_BYTES);
  return vmctl_value_save_checked (&vmctl_stored_request_type, request, path, &request->check,
                                   error);
}

/* FALSE for a session of 0.1.0, and for a stand-in that knows no checks. */
static gboolean
notes_checks (const VmctlRecord *record)
{
  return record->check != NULL || record->start.share_check != NULL
         || record->start.request_check != NULL;
}

/* Whether a file that @exists, or doesn't, and has @check is the one whose check was @noted. */
static gboolean
is_tied (const VmctlRecord *record, const char *noted, gboolean exists, const char *check)
{
  return !notes_checks (record) || (g_strcmp0 (noted, check) == 0 && exists == (check != NULL));
}

static gboolean
fail_untied (const VmctlRecord *record, const char *name, gboolean exists, GError **error)
{
  return vmctl_fail (error, INVALID_DATA, "%s/%s %s\n" VMCTL_JSON_DAMAGE_ADVICE, record->dir, name,
                     exists ? "is not the one that the session started with" : "is missing");
}

VmctlStoredRequest *
vmctl_session_load_request (const VmctlRecord *record, GError **error)
{
  g_autofree char *path = vmctl_path (record->dir, VMCTL_SESSION_REQUEST);
  g_autoptr (GError) failure = NULL;
  g_autoptr (VmctlStoredRequest) request =
      vmctl_value_load_checked (&vmctl_stored_request_type, path, &failure);
  gboolean exists = request != NULL;

  if ((exists || vmctl_error_is (failure, NOT_FOUND))
      && !is_tied (record, record->start.request_check, exists, exists ? request->check : NULL))
    fail_untied (record, VMCTL_SESSION_REQUEST, exists, error);
  else if (exists)
    return g_steal_pointer (&request);
  else
    g_propagate_error (error, g_steal_pointer (&failure));
  return NULL;
}

/* The two functions below fail for what stops an undo. They set *@damage, unless it is set, for
 * what an undo can do without. */

static gboolean
inspect_share (const VmctlRecord *record, GError **damage, GError **error)
{
  g_autoptr (GError) failure = NULL;
  g_autoptr (VmctlShare) share =
      vmctl_share_load (record->dir, *damage == NULL ? damage : NULL, &failure);
  VmctlShareMode mode = record->start.settings.share;
  gboolean exists = share != NULL;
  /* The mode is all that a record of 0.1.0 says of its share. */
  gboolean has_mode = (mode != VMCTL_SHARE_LIVE && mode != VMCTL_SHARE_REVIEW)
                      || (exists && share->mode == mode
                          && vmctl_share_find_area (share, VMCTL_AREA_PROJECT) != NULL);

  if (failure != NULL)
    {
      g_propagate_error (error, g_steal_pointer (&failure));
      return FALSE;
    }
  return (has_mode
          && is_tied (record, record->start.share_check, exists, exists ? share->check : NULL))
         || fail_untied (record, VMCTL_SHARE_FILE, exists, error);
}

static gboolean
inspect_unchecked_journal (const VmctlRecord *record, GError **damage, GError **error)
{
  if (notes_checks (record))
    return TRUE;

  g_autofree char *log = vmctl_path (record->dir, VMCTL_SESSION_LOG);
  g_autoptr (VmctlEvent) last = vmctl_log_read_last (log);
  gboolean is_seal = last != NULL && last->type == VMCTL_EVENT_SEAL;

  if (!is_seal && *damage == NULL && record->digest != NULL && vmctl_changes_exist (record->dir))
    g_set_error (damage, G_IO_ERROR, G_IO_ERROR_INVALID_DATA,
                 "%s has lost its seal, so the journal can't be checked\n" VMCTL_JSON_DAMAGE_ADVICE,
                 log);
  if (!is_seal || last->seal.project == NULL)
    return TRUE;

  g_autofree char *digest = vmctl_changes_digest (record->dir, error);

  return digest != NULL
         && (g_str_equal (digest, last->seal.project)
             || vmctl_fail (error, INVALID_DATA,
                            "the journal in %s/" VMCTL_SHARE_JOURNAL " has changed since it was "
                            "sealed\n" VMCTL_JSON_DAMAGE_ADVICE,
                            record->dir));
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
vmctl_session_check_files (const VmctlRecord *record, GError **error)
{
  g_autoptr (GError) damage = NULL;

  return vmctl_session_check_record (record, error) && inspect_share (record, &damage, error)
         && check_no_damage (damage, error);
}

gboolean
vmctl_session_check_stored (const VmctlRecord *record, GError **error)
{
  g_autoptr (GError) damage = NULL;

  return vmctl_session_check_files (record, error)
         && inspect_unchecked_journal (record, &damage, error) && check_no_damage (damage, error);
}

gboolean
vmctl_session_check_restorable (const VmctlRecord *record, GError **damage, GError **error)
{
  vmctl_session_check_record (record, record->newer ? error : damage);
  return !record->newer && inspect_share (record, damage, error)
         && inspect_unchecked_journal (record, damage, error);
}
