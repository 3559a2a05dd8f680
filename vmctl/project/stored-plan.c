/* Keeps a share's plan in its session's folder, with a check and a spare copy. */
#include "project/stored-plan.h"

#include "base/error.h"
#include "base/fd.h"
#include "base/files.h"
#include "base/json.h"
#include "project/changes.h"
#include "project/layout.h"
#include "project/plan.h"
#include "store/checked.h"

#include <fcntl.h>

/* Not synced, so that a start doesn't wait for the disk twice. Its check shows a torn copy. */
static gboolean
save_spare (const char *dir, JsonObject *plan, GError **error)
{
  g_autofree char *path = vmctl_path (dir, VMCTL_SHARE_SPARE_PLAN);
  g_autofree char *text = vmctl_json_print (plan, VMCTL_JSON_LINE);
  vmctl_autofd int fd = open (path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);

  return (fd >= 0 && vmctl_write_all (fd, text, strlen (text)))
         || vmctl_fail_errno (error, "can't write %s", path);
}

gboolean
vmctl_stored_plan_save (const char *dir, JsonObject *plan, GError **error)
{
  g_autofree char *path = vmctl_path (dir, VMCTL_SHARE_PLAN);
  g_autofree char *journal = vmctl_path (dir, VMCTL_SHARE_JOURNAL);
  vmctl_autofd int fd = open (dir, O_PATH | O_CLOEXEC);
  g_autofree char *identity = vmctl_folder_identity (fd);

  json_object_set_string_member (plan, "kept_in", identity);
  /* The plan first: a spare copy or a journal without it is damage. */
  return vmctl_json_save_checked (plan, path, error) && save_spare (dir, plan, error)
         && vmctl_make_dir (journal, error);
}

static JsonObject *
load_file (const char *path, gboolean needs_check, GError **error)
{
  g_autoptr (JsonObject) plan = vmctl_json_load_checked (path, error);

  if (plan != NULL && needs_check && !json_object_has_member (plan, VMCTL_JSON_CHECK))
    return vmctl_fail_null (error, INVALID_DATA, "%s has lost its check\n" VMCTL_JSON_DAMAGE_ADVICE,
                            path);
  return g_steal_pointer (&plan);
}

JsonObject *
vmctl_stored_plan_load (const char *dir, GError **damage, GError **error)
{
  g_autofree char *path = vmctl_path (dir, VMCTL_SHARE_PLAN);
  g_autofree char *spare = vmctl_path (dir, VMCTL_SHARE_SPARE_PLAN);
  g_autofree char *journal = vmctl_path (dir, VMCTL_SHARE_JOURNAL);
  gboolean has_spare = g_file_test (spare, G_FILE_TEST_EXISTS);
  gboolean is_expected = has_spare || g_file_test (journal, G_FILE_TEST_EXISTS);
  g_autoptr (GError) failure = NULL;
  JsonObject *plan = load_file (path, has_spare, &failure);

  if (plan != NULL || (vmctl_error_is (failure, NOT_FOUND) && !is_expected))
    return plan;
  if (vmctl_error_is (failure, NOT_FOUND))
    {
      g_clear_error (&failure);
      g_set_error (&failure, G_IO_ERROR, G_IO_ERROR_INVALID_DATA,
                   "%s is missing\n" VMCTL_JSON_DAMAGE_ADVICE, path);
    }
  /* What a newer vmctl wrote is not this one's to act on. */
  if (!vmctl_error_is (failure, NOT_SUPPORTED))
    plan = load_file (spare, TRUE, NULL);
  g_propagate_error (plan != NULL ? damage : error, g_steal_pointer (&failure));
  return plan;
}

JsonObject *
vmctl_changes_load_plan (const char *dir, GError **error)
{
  g_autoptr (JsonObject) plan = vmctl_stored_plan_load (dir, NULL, error);

  return vmctl_share_folder (plan, VMCTL_AREA_PROJECT) != NULL ? g_steal_pointer (&plan) : NULL;
}
