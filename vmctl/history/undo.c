/* Undo, redo and apply for a kept session. */
#include "history/undo.h"

#include "base/error.h"
#include "base/fd.h"
#include "base/files.h"
#include "base/json.h"
#include "base/lock.h"
#include "base/program.h"
#include "history/record.h"
#include "history/stored.h"
#include "project/changes.h"
#include "project/layout.h"
#include "project/plan.h"
#include "project/restore.h"
#include "project/rules.h"

#define APPLIED VMCTL_SHARE_JOURNAL "/" VMCTL_JOURNAL_APPLIED
#define UNDONE VMCTL_SHARE_JOURNAL "/" VMCTL_JOURNAL_UNDONE

/* Beyond these, a later session's change is still a conflict, but doesn't name it. */
#define MAX_LATER 100

static const char *const areas[] = { VMCTL_AREA_PROJECT, VMCTL_AREA_REPOSITORY, NULL };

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

/* Two worktrees of one repository don't, since each has its own files, index and branch. */
static gboolean
overlap (JsonObject *plan, JsonObject *other)
{
  for (const char *const *one = areas; *one != NULL; one++)
    for (const char *const *two = areas; *two != NULL; two++)
      {
        const char *a = vmctl_json_string (vmctl_share_folder (plan, *one), "host");
        const char *b = vmctl_json_string (vmctl_share_folder (other, *two), "host");

        if (a != NULL && b != NULL && !(one == two && g_str_equal (*one, VMCTL_AREA_REPOSITORY))
            && (vmctl_path_within (a, b) || vmctl_path_within (b, a)))
          return TRUE;
      }
  return FALSE;
}

/* The name of a running live session that can write a folder which @plan can, or NULL. It goes by
 * plans, which are there before records. */
static char *
find_live (VmctlStore *store, JsonObject *plan)
{
  g_autofree char *sessions = vmctl_session_dir (store, "");
  g_auto (GStrv) ids = vmctl_list_dir (sessions, "");

  for (GStrv id = ids; *id != NULL; id++)
    {
      g_autofree char *dir = vmctl_path (sessions, *id);
      g_autoptr (JsonObject) other =
          vmctl_lock_dir_is_held (dir) ? vmctl_changes_load_plan (dir, NULL) : NULL;

      if (!vmctl_share_has_mode (other, "live") || !overlap (plan, other))
        continue;

      g_autoptr (JsonObject) record = vmctl_session_load (store, *id, NULL);

      if (record == NULL || vmctl_session_is_running (record))
        return g_strdup (record != NULL ? vmctl_json_string (record, "name") : *id);
    }
  return NULL;
}

void
vmctl_session_announce_share (VmctlStore *store, JsonObject *plan)
{
  g_autofree char *other = vmctl_share_has_mode (plan, "live") ? find_live (store, plan) : NULL;

  vmctl_share_announce (store, plan);
  if (other != NULL)
    vmctl_notice (&store->progress,
                  "session %s is also running on this project; to each, the other's edits count as "
                  "yours. --share review keeps them apart.",
                  other);
}

static gboolean
check_verb (const char *dir, JsonObject *plan, JsonObject *record, const char *verb, GError **error)
{
  const char *name = vmctl_json_string (record, "name");
  g_autofree char *applied = vmctl_path (dir, APPLIED);
  gboolean applies = g_str_equal (verb, "apply");

  if (plan == NULL || vmctl_share_has_mode (plan, "ro"))
    return vmctl_fail (error, NOT_SUPPORTED,
                       "there is nothing to %s: session %s could not change a project", verb, name);
  if (vmctl_session_is_running (record))
    return vmctl_fail (error, BUSY,
                       "session %s is still running\nEnd it first: vmctl session stop %s", name,
                       name);
  if (applies && !vmctl_share_has_mode (plan, "review"))
    return vmctl_fail (error, NOT_SUPPORTED,
                       "session %s was live, so its changes went straight to the project\nAfter an "
                       "undo, `vmctl session redo %s` brings them back.",
                       name, name);
  return applies || !vmctl_share_has_mode (plan, "review")
         || g_file_test (applied, G_FILE_TEST_EXISTS)
         || vmctl_fail (error, NOT_SUPPORTED,
                        "session %s was a review, and none of it is in the project\n`vmctl session "
                        "apply %s` puts it there.",
                        name, name);
}

static gboolean
check_folders (VmctlStore *store, JsonObject *plan, GError **error)
{
  g_autofree char *live = find_live (store, plan);

  if (live != NULL)
    return vmctl_fail (error, BUSY,
                       "session %s is running on this project\nEnd it first: vmctl session stop %s",
                       live, live);
  for (const char *const *area = areas; *area != NULL; area++)
    {
      JsonObject *folder = vmctl_share_folder (plan, *area);
      vmctl_autofd int fd = vmctl_share_open_folder (folder);

      if (folder != NULL && fd < 0)
        return vmctl_fail (error, NOT_FOUND,
                           "%s is no longer the same folder that the session had\nMove that one "
                           "back, or take the changes from `vmctl session diff --patch`.",
                           vmctl_json_string (folder, "host"));
    }
  return TRUE;
}

/* A relative path starts where the user is, if that is in the project, and otherwise at its top. */
static char *
to_view_path (JsonObject *plan, const char *given, GError **error)
{
  g_autofree char *project = vmctl_json_dup_bytes (plan, "project");
  g_autofree char *here = realpath (".", NULL);
  g_autofree char *path = g_canonicalize_filename (
      given, here != NULL && vmctl_path_within (here, project) ? here : project);

  for (const char *const *area = areas; *given != '\0' && *area != NULL; area++)
    {
      g_autofree char *host = vmctl_json_dup_bytes (vmctl_share_folder (plan, *area), "host");

      if (host != NULL && vmctl_path_within (path, host))
        return g_strconcat (*area, path + strlen (host), NULL);
    }
  return vmctl_fail_null (error, INVALID_ARGUMENT, "'%s' is not in the project, %s", given,
                          project);
}

static JsonObject *
make_request (JsonObject *plan, const VmctlUndo *undo, GError **error)
{
  g_autoptr (JsonObject) request = json_object_new ();
  g_autoptr (GPtrArray) paths = g_ptr_array_new_null_terminated (1, g_free, TRUE);

  for (const char *const *given = undo->paths; given != NULL && *given != NULL; given++)
    {
      char *path = to_view_path (plan, *given, error);

      if (path == NULL)
        return NULL;
      g_ptr_array_add (paths, path);
    }
  vmctl_json_set_strv (request, "paths", (const char *const *) paths->pdata);
  json_object_set_string_member (request, "verb", undo->verb);
  json_object_set_boolean_member (request, "undo", g_str_equal (undo->verb, "undo"));
  json_object_set_boolean_member (request, "force", undo->force);
  json_object_set_boolean_member (request, "dry_run", undo->dry_run);
  return g_steal_pointer (&request);
}

/* With its id, since several sessions can have one name. */
static char *
label (JsonObject *record)
{
  const char *name = vmctl_json_string (record, "name");
  const char *id = vmctl_json_string (record, "id");

  return name == NULL || g_str_equal (name, id) ? g_strdup (id)
                                                : g_strdup_printf ("%s (%s)", name, id);
}

/* The sessions that began after @record's, in or around its project, and whose changes may still be
 * there. The newest come first. */
static JsonArray *
list_later (VmctlStore *store, JsonObject *record, JsonObject *plan)
{
  g_autoptr (GPtrArray) records = vmctl_session_list (store);
  const char *project = vmctl_json_string (plan, "project");
  JsonArray *later = json_array_new ();

  for (guint i = 0; i < records->len && json_array_get_length (later) < MAX_LATER; i++)
    {
      JsonObject *other = records->pdata[i];
      const char *folder = vmctl_json_string (other, "project");
      g_autofree char *dir = vmctl_session_dir (store, vmctl_json_string (other, "id"));

      if (g_strcmp0 (vmctl_json_string (other, "started"), vmctl_json_string (record, "started"))
              <= 0
          || folder == NULL
          || !(vmctl_path_within (folder, project) || vmctl_path_within (project, folder)))
        continue;

      g_autoptr (JsonObject) its_plan = vmctl_changes_load_plan (dir, NULL);
      vmctl_autofd int same =
          vmctl_share_open_folder (vmctl_share_folder (its_plan, VMCTL_AREA_PROJECT));

      if (same < 0 || !vmctl_changes_may_stand (dir, its_plan))
        continue;

      g_autofree char *name = label (other);
      JsonObject *session = vmctl_json_new ("name", name);

      json_object_set_string_member (session, "project", folder);
      vmctl_json_set_bytes (session, "dir", dir);
      json_array_add_object_element (later, session);
    }
  return later;
}

/* In microseconds; 0 if it is not known. */
static gint64
started_at (JsonObject *record)
{
  const char *text = vmctl_json_string (record, "started");
  g_autoptr (GDateTime) time = text != NULL ? g_date_time_new_from_iso8601 (text, NULL) : NULL;

  return time != NULL
             ? g_date_time_to_unix (time) * G_USEC_PER_SEC + g_date_time_get_microsecond (time)
             : 0;
}

/* Notes how much of the session is in its project. */
static void
note_outcome (const char *dir, JsonObject *plan, JsonObject *request, JsonObject *result)
{
  g_autofree char *applied = vmctl_path (dir, APPLIED);
  g_autofree char *undone = vmctl_path (dir, UNDONE);
  gboolean is_whole = json_array_get_length (vmctl_json_array (request, "paths")) == 0
                      && json_array_get_length (vmctl_json_array (result, "conflicts")) == 0;

  if (is_whole && vmctl_json_bool (request, "undo"))
    vmctl_write_file (undone, "", 0, NULL);
  else if (is_whole && vmctl_share_has_mode (plan, "review"))
    vmctl_write_file (applied, "all\n", -1, NULL);
}

static gboolean
note_start (const char *dir, JsonObject *plan, JsonObject *request, GError **error)
{
  g_autofree char *applied = vmctl_path (dir, APPLIED);
  g_autofree char *undone = vmctl_path (dir, UNDONE);

  return (vmctl_json_bool (request, "undo") || vmctl_remove_file (undone, error))
         && (!vmctl_share_has_mode (plan, "review") || vmctl_write_file (applied, "", 0, error));
}

/* A resume keeps the name, so the changes that the user means may be an earlier session's. */
static void
add_earlier (VmctlStore *store, JsonObject *record, const VmctlUndo *undo, JsonObject *result)
{
  g_autoptr (JsonObject) earlier = vmctl_session_find_earlier (store, record);
  g_autofree char *dir =
      earlier != NULL ? vmctl_session_dir (store, vmctl_json_string (earlier, "id")) : NULL;
  g_autoptr (JsonObject) plan = dir != NULL ? vmctl_changes_load_plan (dir, NULL) : NULL;
  gboolean matters =
      plan != NULL && vmctl_changes_may_stand (dir, plan) == g_str_equal (undo->verb, "undo");

  json_object_set_string_member (result, "earlier",
                                 matters ? vmctl_json_string (earlier, "id") : NULL);
}

JsonObject *
vmctl_session_restore (VmctlStore *store, JsonObject *record, const VmctlUndo *undo,
                       GCancellable *cancellable, GError **error)
{
  g_autofree char *dir = vmctl_session_dir (store, vmctl_json_string (record, "id"));
  g_autofree char *damage = NULL;

  if (!vmctl_session_check_restorable (dir, record, &damage, error))
    return NULL;

  g_autoptr (JsonObject) plan = vmctl_changes_load_plan (dir, NULL);
  g_autoptr (JsonObject) request =
      check_verb (dir, plan, record, undo->verb, error) ? make_request (plan, undo, error) : NULL;
  vmctl_autofd int lock =
      request != NULL ? vmctl_session_lock_project (store, FALSE, cancellable, error) : -1;

  if (lock < 0 || !check_folders (store, plan, error)
      || (!undo->dry_run && !note_start (dir, plan, request, error)))
    return NULL;
  json_object_set_string_member (request, "session", vmctl_json_string (record, "id"));
  json_object_set_int_member (request, "started", started_at (record));
  json_object_set_array_member (request, "later", list_later (store, record, plan));

  JsonObject *result = vmctl_changes_restore (dir, plan, request, cancellable, error);

  if (result == NULL)
    return NULL;
  if (!undo->dry_run)
    note_outcome (dir, plan, request, result);
  if (damage != NULL)
    vmctl_changes_add_damage (result, damage);
  add_earlier (store, record, undo, result);
  vmctl_json_copy (result, record, VMCTL_ARGV ("name", "started"));
  json_object_set_string_member (result, "session", vmctl_json_string (record, "id"));
  json_object_set_string_member (result, "project", vmctl_json_string (plan, "project"));
  json_object_set_boolean_member (result, "dry_run", undo->dry_run);
  return result;
}

static gboolean
make_empty_folder (const char *path, GError **error)
{
  g_auto (GStrv) names = vmctl_list_dir (path, "");

  return *names == NULL
             ? vmctl_make_dir (path, error)
             : vmctl_fail (error, EXISTS,
                           "%s is not empty\nName a new folder, so that no file in it is "
                           "replaced.",
                           path);
}

JsonObject *
vmctl_session_versions (VmctlStore *store, JsonObject *record, const char *folder,
                        GCancellable *cancellable, GError **error)
{
  g_autofree char *dir = vmctl_session_dir (store, vmctl_json_string (record, "id"));
  g_autofree char *damage = NULL;

  if (!vmctl_session_check_restorable (dir, record, &damage, error)
      || (folder != NULL && !make_empty_folder (folder, error)))
    return NULL;

  g_autoptr (JsonObject) plan = vmctl_changes_load_plan (dir, NULL);
  JsonArray *versions = plan != NULL
                            ? vmctl_changes_versions (dir, plan, folder, cancellable, error)
                            : json_array_new ();
  JsonObject *result =
      versions != NULL ? vmctl_json_new ("session", vmctl_json_string (record, "id")) : NULL;

  if (result != NULL)
    json_object_set_array_member (result, "versions", versions);
  return result;
}
