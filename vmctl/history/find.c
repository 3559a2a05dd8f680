/* Finds the session that a user's word means. */
#include "base/error.h"
#include "base/files.h"
#include "base/json.h"
#include "base/text.h"
#include "history/last.h"
#include "history/record.h"
#include "project/changes.h"
#include "project/folder.h"
#include "project/layout.h"
#include "project/plan.h"

#define LIST_ADVICE "`vmctl session ls` lists them."
#define NAME_ADVICE "Give a session's name or id in place of `last`. " LIST_ADVICE

JsonObject *
vmctl_session_choose (GPtrArray *records, const char *reference, GError **error)
{
  JsonObject *match = NULL;
  guint matches = 0;

  for (guint i = 0; i < records->len; i++)
    {
      if (g_strcmp0 (vmctl_json_string (records->pdata[i], "name"), reference) == 0)
        return records->pdata[i];
      if (*reference != '\0'
          && g_str_has_prefix (vmctl_json_string (records->pdata[i], "id"), reference))
        {
          match = records->pdata[i];
          matches++;
        }
    }
  if (matches > 1)
    return vmctl_fail_null (
        error, INVALID_ARGUMENT,
        "the ids of %u sessions begin with '%s'\nGive more of the id. " LIST_ADVICE, matches,
        reference);
  return match != NULL ? match
                       : vmctl_fail_null (error, NOT_FOUND,
                                          "there is no session '%s'\n" LIST_ADVICE, reference);
}

/* A folder that could be no project doesn't count: a home folder with a .git holds every
 * project. */
static char *
find_git_top (VmctlStore *store, const char *folder)
{
  g_autofree char *top = g_strdup (folder);

  for (char *end = top + strlen (top); end != NULL && end > top; end = strrchr (top, '/'))
    {
      *end = '\0';

      g_autofree char *git = vmctl_path (top, ".git");

      if (g_file_test (git, G_FILE_TEST_EXISTS))
        return vmctl_project_resolve (store, top, NULL);
    }
  return NULL;
}

/* A plan is read only for an older record, or a stand-in, since they don't name the repository. */
static char *
find_repository (VmctlStore *store, JsonObject *record, const char *project)
{
  if (project == NULL || json_object_has_member (record, VMCTL_RECORD_REPOSITORY))
    return vmctl_json_dup_bytes (record, VMCTL_RECORD_REPOSITORY);

  g_autofree char *dir = vmctl_session_dir (store, vmctl_json_string (record, "id"));
  g_autoptr (JsonObject) plan = vmctl_changes_load_plan (dir, NULL);
  const char *suffix = g_strrstr (project, ".worktrees/");

  if (plan == NULL && suffix != NULL && vmctl_json_string (record, "worktree") != NULL)
    return g_strdup_printf ("%.*s/.git", (int) (suffix - project), project);
  return vmctl_json_dup_bytes (vmctl_share_folder (plan, VMCTL_AREA_REPOSITORY), "host");
}

/* Adds the places' strings to @owner. */
static VmctlSessionPlace *
list_places (VmctlStore *store, GPtrArray *records, GPtrArray *owner)
{
  VmctlSessionPlace *places = g_new (VmctlSessionPlace, records->len);

  for (guint i = 0; i < records->len; i++)
    {
      JsonObject *record = records->pdata[i];
      char *project = vmctl_json_dup_bytes (record, "project");
      char *repository = find_repository (store, record, project);
      gboolean is_unknown =
          vmctl_session_is_damaged (record) && !json_object_has_member (record, "project");

      g_ptr_array_add (owner, project);
      g_ptr_array_add (owner, repository);
      places[i] = (VmctlSessionPlace){ project, repository, is_unknown };
    }
  return places;
}

static JsonObject *
choose_last (VmctlStore *store, GPtrArray *records, gboolean to_change, GError **error)
{
  if (records->len == 0)
    return vmctl_fail_null (error, NOT_FOUND,
                            "there are no sessions\nStart one with `vmctl session start`.");

  g_autofree char *folder = realpath (".", NULL);
  g_autofree char *git_top = folder != NULL ? find_git_top (store, folder) : NULL;
  g_autoptr (GPtrArray) strings = g_ptr_array_new_with_free_func (g_free);
  g_autofree VmctlSessionPlace *sessions = list_places (store, records, strings);
  int chosen =
      vmctl_last_choose (sessions, records->len, &(VmctlUserPlace){ folder, git_top, to_change });

  if (chosen < 0)
    return vmctl_fail_null (error, NOT_FOUND,
                            "`last` means the newest session of the project that you are in, and "
                            "%s is in no project that has one\n" NAME_ADVICE,
                            folder != NULL ? folder : "the current folder");
  if (sessions[chosen].is_unknown)
    return vmctl_fail_null (error, INVALID_DATA,
                            "can't tell which session is the last: session %s is damaged, and may "
                            "be this project's\n" NAME_ADVICE,
                            vmctl_json_string (records->pdata[chosen], "id"));
  return records->pdata[chosen];
}

static JsonObject *
find (VmctlStore *store, const char *reference, gboolean to_change, GError **error)
{
  g_autofree char *dir = vmctl_session_dir (store, reference);

  if (vmctl_check_name ("session", reference, NULL) && g_file_test (dir, G_FILE_TEST_IS_DIR))
    return vmctl_session_load (store, reference, error);

  g_autoptr (GPtrArray) records = vmctl_session_list (store);
  JsonObject *record = g_str_equal (reference, "last")
                           ? choose_last (store, records, to_change, error)
                           : vmctl_session_choose (records, reference, error);

  return record != NULL ? json_object_ref (record) : NULL;
}

JsonObject *
vmctl_session_find_any (VmctlStore *store, const char *reference, GError **error)
{
  return find (store, reference, FALSE, error);
}

JsonObject *
vmctl_session_find_to_change (VmctlStore *store, const char *reference, GError **error)
{
  return find (store, reference, TRUE, error);
}

JsonObject *
vmctl_session_find (VmctlStore *store, const char *reference, GError **error)
{
  g_autoptr (JsonObject) record = find (store, reference, FALSE, error);

  /* A running session can still be reached and stopped, and then writes its record anew. */
  return record != NULL
                 && (vmctl_session_is_running (record)
                     || vmctl_session_check_record (record, error))
             ? g_steal_pointer (&record)
             : NULL;
}

static gboolean
agree_on (JsonObject *one, JsonObject *other, const char *key)
{
  return g_strcmp0 (vmctl_json_string (one, key), vmctl_json_string (other, key)) == 0;
}

JsonObject *
vmctl_session_find_earlier (VmctlStore *store, JsonObject *record)
{
  g_autoptr (GPtrArray) records = vmctl_session_list (store);
  const char *parent = vmctl_json_string (record, "parent");
  gboolean is_older = FALSE;

  for (guint i = 0; i < records->len; i++)
    {
      JsonObject *other = records->pdata[i];
      const char *id = vmctl_json_string (other, "id");
      g_autofree char *dir = vmctl_session_dir (store, id);
      gboolean is_parent = g_strcmp0 (id, parent) == 0;
      gboolean is_namesake =
          is_older && agree_on (record, other, "name") && agree_on (record, other, "project");

      if ((is_parent || is_namesake) && vmctl_changes_exist (dir))
        return json_object_ref (other);
      if (is_parent)
        parent = vmctl_json_string (other, "parent");
      is_older |= agree_on (record, other, "id");
    }
  return NULL;
}
