/* Undo, redo and apply for a kept session. */
#include "history/undo.h"

#include "base/error.h"
#include "base/fd.h"
#include "base/files.h"
#include "base/lock.h"
#include "base/text.h"
#include "history/findings.h"
#include "history/held.h"
#include "history/stored.h"
#include "project/announce.h"
#include "project/areas.h"
#include "project/changes.h"
#include "project/held-notes.h"
#include "project/layout.h"
#include "project/memory.h"
#include "project/restore.h"
#include "project/rules.h"
#include "project/stored-share.h"

#define APPLIED VMCTL_SHARE_JOURNAL "/" VMCTL_JOURNAL_APPLIED
#define UNDONE VMCTL_SHARE_JOURNAL "/" VMCTL_JOURNAL_UNDONE

/* A change by a later session beyond these is still a conflict, but the session is not named. */
#define MAX_LATER 100

int
vmctl_session_lock_project (VmctlStore *store, gboolean shared, GCancellable *cancellable,
                            GError **error)
{
  g_autofree char *path = vmctl_store_lock_path (store, "project", "all", error);

  return path != NULL
             ? vmctl_lock_patiently (path, shared ? VMCTL_LOCK_SHARED : 0, &store->progress,
                                     "changing a project", cancellable, error)
             : -1;
}

/* The name of a running live session whose share overlaps @share, or NULL. A starting session
 * stores its share before its record, so this goes by the shares. */
static char *
find_live (VmctlStore *store, const VmctlShare *share)
{
  g_autofree char *sessions = vmctl_session_dir (store, "");
  g_auto (GStrv) ids = vmctl_list_dir (sessions, "");

  for (GStrv id = ids; *id != NULL; id++)
    {
      g_autofree char *dir = vmctl_path (sessions, *id);
      g_autoptr (VmctlShare) other =
          vmctl_lock_dir_is_held (dir) ? vmctl_share_load_project (dir, NULL) : NULL;

      if (other == NULL || other->mode != VMCTL_SHARE_LIVE || !vmctl_shares_overlap (share, other))
        continue;

      g_autoptr (VmctlRecord) record = vmctl_session_load (store, *id, NULL);

      if (record == NULL || record->state == VMCTL_SESSION_RUNNING)
        return g_strdup (record != NULL ? record->start.settings.name : *id);
    }
  return NULL;
}

void
vmctl_session_announce_share (VmctlStore *store, const VmctlShare *share, const char *parent)
{
  g_autofree char *other = share->mode == VMCTL_SHARE_LIVE ? find_live (store, share) : NULL;

  vmctl_share_announce (store, share);
  vmctl_session_announce_held (store, share, parent);
  if (other != NULL)
    vmctl_notice (&store->progress,
                  "session %s is also running on this project; to each, the other's edits count as "
                  "yours. --share review keeps them apart.",
                  other);
}

/* Such an apply is to any guest like an edit of the user's, so it need not wait for one to end. */
static gboolean
is_only_held (const VmctlShare *share, VmctlVerb verb)
{
  return verb == VMCTL_VERB_APPLY && share->mode == VMCTL_SHARE_LIVE;
}

static gboolean
check_verb (const VmctlRecord *record, const VmctlShare *share, VmctlVerb verb, GError **error)
{
  const char *name = record->start.settings.name;

  if (share == NULL || share->mode == VMCTL_SHARE_RO)
    return vmctl_fail (error, NOT_SUPPORTED,
                       "there is nothing to %s: session %s could not change a project",
                       vmctl_verbs[verb], name);
  if (record->state == VMCTL_SESSION_RUNNING && !is_only_held (share, verb))
    return vmctl_fail (error, BUSY,
                       "session %s is still running\nEnd it first: vmctl session stop %s", name,
                       name);
  return verb == VMCTL_VERB_APPLY || share->mode != VMCTL_SHARE_REVIEW
         || vmctl_session_has_file (record->dir, APPLIED)
         || vmctl_fail (error, NOT_SUPPORTED,
                        "session %s was a review, and none of it is in the project\n`vmctl session "
                        "apply %s` puts it there.",
                        name, name);
}

static gboolean
check_folders (VmctlStore *store, const VmctlShare *share, VmctlVerb verb, GError **error)
{
  g_autofree char *live = is_only_held (share, verb) ? NULL : find_live (store, share);

  if (live != NULL)
    return vmctl_fail (error, BUSY,
                       "session %s is running on this project\nEnd it first: vmctl session stop %s",
                       live, live);
  if (!vmctl_memory_ensure (share, error))
    return FALSE;
  for (const char *const *name = vmctl_project_areas; *name != NULL; name++)
    {
      const VmctlArea *area = vmctl_share_find_area (share, *name);
      vmctl_autofd int fd = vmctl_area_open (area);

      if (area != NULL && fd < 0)
        return vmctl_fail (error, NOT_FOUND,
                           "%s is no longer the same folder that the session had\nMove that one "
                           "back, or take the changes from `vmctl session diff --patch`.",
                           area->host);
    }
  return TRUE;
}

/* Turns a user's @paths into the view's. A relative path starts where the user is, if that is in
 * the project, and otherwise at the project's top. */
static gboolean
move_into_view (const VmctlShare *share, GStrv paths, GError **error)
{
  g_autofree char *here = realpath (".", NULL);
  const char *base =
      here != NULL && vmctl_path_within (here, share->project) ? here : share->project;

  for (; *paths != NULL; paths++)
    {
      char *in_view = vmctl_share_read_path (share, *paths, base);

      if (in_view == NULL && g_str_has_prefix (*paths, VMCTL_MEMORY_PREFIX))
        return vmctl_fail (error, INVALID_ARGUMENT,
                           "the session had no memory, so it did not change %s", *paths);
      if (in_view == NULL)
        return vmctl_fail (error, INVALID_ARGUMENT, "'%s' is not in the project, %s", *paths,
                           share->project);
      g_free (*paths);
      *paths = in_view;
    }
  return TRUE;
}

/* Adds to @later the sessions that began after @record's, in or around its project or with the same
 * memory, and whose changes may still be there. */
static void
list_later (VmctlStore *store, const VmctlRecord *record, const VmctlShare *own, GPtrArray *later)
{
  const VmctlArea *memory = vmctl_share_find_area (own, VMCTL_AREA_MEMORY);
  g_autoptr (GPtrArray) records = vmctl_session_list (store);

  VMCTL_FOREACH (VmctlRecord, other, records)
    {
      const char *folder = other->start.settings.project;
      const char *name = other->start.settings.name;

      if (later->len == MAX_LATER || strcmp (other->start.started, record->start.started) <= 0
          || folder == NULL)
        continue;

      gboolean is_near =
          vmctl_path_within (folder, own->project) || vmctl_path_within (own->project, folder);

      if (!is_near && memory == NULL)
        continue;

      g_autoptr (VmctlShare) share = vmctl_share_load_project (other->dir, NULL);
      vmctl_autofd int same = vmctl_area_open (vmctl_share_find_area (share, VMCTL_AREA_PROJECT));
      const VmctlArea *its = vmctl_share_find_area (share, VMCTL_AREA_MEMORY);
      gboolean has_same_memory =
          memory != NULL && its != NULL && g_str_equal (memory->host, its->host);
      /* Several sessions can have one name, so the id is shown too. */
      g_autofree char *label = g_str_equal (name, other->start.id)
                                   ? g_strdup (name)
                                   : g_strdup_printf ("%s (%s)", name, other->start.id);

      if (((is_near && same >= 0) || has_same_memory)
          && vmctl_changes_may_stand (other->dir, share))
        g_ptr_array_add (later, vmctl_later_session_copy (&(VmctlLaterSession){
                                    label, folder, other->dir, has_same_memory }));
    }
}

/* Also notes in the journal how much of the session is in its project: first that some may be, in
 * case this is interrupted, and afterwards whether all or none is. */
static VmctlRestoreResult *
restore (const char *dir, const VmctlShare *share, const VmctlRestoreRequest *request,
         GCancellable *cancellable, GError **error)
{
  g_autofree char *applied = vmctl_path (dir, APPLIED);
  g_autofree char *undone = vmctl_path (dir, UNDONE);
  gboolean is_undo = request->verb == VMCTL_VERB_UNDO;
  gboolean is_review = share->mode == VMCTL_SHARE_REVIEW;

  /* An apply that finds nothing held leaves an undone session undone. */
  if (!request->dry_run
      && (!is_only_held (share, request->verb)
          || vmctl_session_has_file (dir, VMCTL_SHARE_HELD_NOTES))
      && ((!is_undo && !vmctl_remove_file (undone, error))
          || (is_review && !vmctl_write_file (applied, "", 0, error))))
    return NULL;

  VmctlRestoreResult *result = vmctl_changes_restore (dir, share, request, cancellable, error);

  if (result == NULL || request->dry_run || *request->paths != NULL || request->leaves_shared
      || result->conflicts->len > 0)
    return result;
  if (is_undo)
    vmctl_write_file (undone, "", 0, NULL);
  else if (is_review)
    vmctl_write_file (applied, "all\n", -1, NULL);
  return result;
}

/* A resume keeps the name, so the changes that the user means may be an earlier session's. Gives
 * the id of that session, or NULL. */
static char *
find_earlier (VmctlStore *store, const VmctlRecord *record, VmctlVerb verb)
{
  g_autoptr (VmctlRecord) earlier = vmctl_session_find_earlier (store, record);
  g_autoptr (VmctlShare) share =
      earlier != NULL ? vmctl_share_load_project (earlier->dir, NULL) : NULL;

  return share != NULL && vmctl_changes_may_stand (earlier->dir, share) == (verb == VMCTL_VERB_UNDO)
             ? g_strdup (earlier->start.id)
             : NULL;
}

/* The same for held changes, which wait in any earlier session of the project. */
static char *
find_earlier_held (VmctlStore *store, const VmctlRecord *record, const VmctlShare *share)
{
  g_autoptr (GPtrArray) waiting = vmctl_session_list_waiting (store, share);

  VMCTL_FOREACH (const VmctlRecord, other, waiting)
    if (strcmp (other->start.started, record->start.started) < 0)
      return g_strdup (other->start.id);
  return NULL;
}

VmctlRestoreResult *
vmctl_session_restore (VmctlStore *store, const VmctlRecord *record,
                       const VmctlRestoreRequest *wanted, GCancellable *cancellable, GError **error)
{
  g_autoptr (GError) damage = NULL;

  if (!vmctl_session_check_restorable (record, &damage, error))
    return NULL;

  g_autoptr (VmctlShare) share = vmctl_share_load_project (record->dir, NULL);
  g_autoptr (VmctlRestoreRequest) request = vmctl_restore_request_copy (wanted);
  g_autoptr (GDateTime) started = g_date_time_new_from_iso8601 (record->start.started, NULL);
  vmctl_autofd int lock = check_verb (record, share, request->verb, error)
                                  && move_into_view (share, request->paths, error)
                              ? vmctl_session_lock_project (store, FALSE, cancellable, error)
                              : -1;

  if (lock < 0 || !check_folders (store, share, request->verb, error))
    return NULL;
  request->session = g_strdup (record->start.id);
  if (started != NULL)
    request->started =
        g_date_time_to_unix (started) * G_USEC_PER_SEC + g_date_time_get_microsecond (started);
  list_later (store, record, share, request->later);

  gboolean is_running = record->state == VMCTL_SESSION_RUNNING;
  VmctlRestoreResult *result = (is_running ? vmctl_changes_apply_running : restore) (
      record->dir, share, request, cancellable, error);

  /* Findings say which changes are held, and even a failed run may have moved some. */
  if (!request->dry_run)
    vmctl_findings_drop (record);
  if (result == NULL)
    return NULL;
  if (damage != NULL)
    vmctl_changes_add_damage (result, g_strdelimit (damage->message, "\n", '\0'));
  result->running = is_running;
  result->only_held = is_only_held (share, request->verb);
  result->earlier = result->only_held        ? find_earlier_held (store, record, share)
                    : request->leaves_shared ? NULL
                                             : find_earlier (store, record, request->verb);
  result->name = g_strdup (record->start.settings.name);
  result->started = g_strdup (record->start.started);
  result->session = g_strdup (record->start.id);
  result->project = g_strdup (share->project);
  result->dry_run = request->dry_run;
  return result;
}

gboolean
vmctl_session_decline (VmctlStore *store, const VmctlRecord *record, const char *const *paths,
                       GCancellable *cancellable, GError **error)
{
  if (!vmctl_session_check_stored (record, error))
    return FALSE;

  g_autoptr (VmctlShare) share = vmctl_share_load_project (record->dir, NULL);
  g_auto (GStrv) chosen = paths != NULL ? g_strdupv ((GStrv) paths) : g_new0 (char *, 1);

  return share == NULL
         || (move_into_view (share, chosen, error)
             && vmctl_held_decline (store, record->dir, share, chosen, cancellable, error));
}

VmctlVersionList *
vmctl_session_versions (VmctlStore *store, const VmctlRecord *record, const char *folder,
                        GCancellable *cancellable, GError **error)
{
  g_autoptr (GError) damage = NULL;
  g_auto (GStrv) names = folder != NULL ? vmctl_list_dir (folder, "") : NULL;

  if (!vmctl_session_check_restorable (record, &damage, error))
    return NULL;
  if (names != NULL && *names != NULL)
    return vmctl_fail_null (
        error, EXISTS, "%s is not empty\nName a new folder, so that no file in it is replaced.",
        folder);
  if (folder != NULL && !vmctl_make_dir (folder, error))
    return NULL;

  g_autoptr (VmctlShare) share = vmctl_share_load_project (record->dir, NULL);
  g_autoptr (GPtrArray) versions =
      share != NULL ? vmctl_changes_versions (record->dir, share, folder, cancellable, error)
                    : NULL;

  return share == NULL || versions != NULL
             ? vmctl_version_list_copy (&(VmctlVersionList){ record->start.id, versions })
             : NULL;
}
