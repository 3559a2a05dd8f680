/* Undo, redo and apply for a kept session. */
#include "session/undo.h"

#include "base/error.h"
#include "base/fd.h"
#include "base/files.h"
#include "base/json.h"
#include "base/lock.h"
#include "base/program.h"
#include "project/changes.h"
#include "project/layout.h"
#include "project/plan.h"
#include "project/rules.h"
#include "session/record.h"

#define APPLIED VMCTL_SHARE_JOURNAL "/" VMCTL_JOURNAL_APPLIED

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
  json_object_set_boolean_member (request, "undo", g_str_equal (undo->verb, "undo"));
  json_object_set_boolean_member (request, "force", undo->force);
  json_object_set_boolean_member (request, "dry_run", undo->dry_run);
  return g_steal_pointer (&request);
}

JsonObject *
vmctl_session_restore (VmctlStore *store, JsonObject *record, const VmctlUndo *undo,
                       GCancellable *cancellable, GError **error)
{
  g_autofree char *dir = vmctl_session_dir (store, vmctl_json_string (record, "id"));
  g_autofree char *applied = vmctl_path (dir, APPLIED);
  g_autoptr (GError) failure = NULL;
  g_autoptr (JsonObject) plan = vmctl_changes_load_plan (dir, &failure);

  if (failure != NULL)
    return vmctl_fail_null (error, INVALID_DATA, "%s", failure->message);
  if (!check_verb (dir, plan, record, undo->verb, error))
    return NULL;

  g_autoptr (JsonObject) request = make_request (plan, undo, error);
  gboolean notes_review = vmctl_share_has_mode (plan, "review") && !undo->dry_run;
  vmctl_autofd int lock =
      request != NULL ? vmctl_session_lock_project (store, FALSE, cancellable, error) : -1;

  if (lock < 0 || !check_folders (store, plan, error)
      || (notes_review && !vmctl_write_file (applied, "", 0, error)))
    return NULL;

  JsonObject *result = vmctl_changes_restore (dir, plan, request, cancellable, error);

  if (result != NULL && notes_review && !g_str_equal (undo->verb, "undo")
      && json_array_get_length (vmctl_json_array (request, "paths")) == 0
      && json_array_get_length (vmctl_json_array (result, "conflicts")) == 0)
    vmctl_write_file (applied, "all\n", -1, NULL);
  if (result != NULL)
    {
      json_object_set_string_member (result, "session", vmctl_json_string (record, "id"));
      json_object_set_string_member (result, "project", vmctl_json_string (plan, "project"));
      json_object_set_boolean_member (result, "dry_run", undo->dry_run);
    }
  return result;
}
