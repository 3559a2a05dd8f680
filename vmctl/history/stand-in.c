/* Stands in for a session's record that is damaged or missing. */
#include "history/stand-in.h"

#include "base/error.h"
#include "base/files.h"
#include "base/json.h"
#include "base/program.h"
#include "base/text.h"
#include "evidence/log.h"
#include "history/record.h"
#include "history/stored.h"
#include "project/layout.h"
#include "project/stored-plan.h"

#include <fcntl.h>
#include <sys/stat.h>

/* Saved contents count even when the entries that name them are gone. */
static gboolean
journal_holds_anything (const char *dir)
{
  g_autofree char *journal = vmctl_path (dir, VMCTL_SHARE_JOURNAL);
  g_auto (GStrv) names = vmctl_list_dir (journal, "");

  for (GStrv name = names; *name != NULL; name++)
    {
      g_autofree char *path = vmctl_path (journal, *name);
      struct stat status;

      if (lstat (path, &status) < 0 || status.st_size > 0)
        return TRUE;
    }
  /* A journal that can't be listed may hold anything. */
  return access (journal, R_OK | X_OK) < 0 && errno != ENOENT && errno != ENOTDIR;
}

gboolean
vmctl_stand_in_is_due (const char *dir, gboolean is_locked)
{
  g_autofree char *log = vmctl_path (dir, VMCTL_SESSION_LOG);
  g_autofree char *pin = vmctl_path (dir, VMCTL_SESSION_PIN);
  gboolean goes_on = FALSE;
  JsonObject *start = vmctl_log_read_first (log, &goes_on);

  g_clear_pointer (&start, json_object_unref);
  /* A start writes the record between the log's first entry and its second. */
  return goes_on || g_file_test (pin, G_FILE_TEST_EXISTS)
         || (!is_locked && journal_holds_anything (dir));
}

/* When the plan was written, which is at the start; else when the folder was made or changed. */
static char *
guess_start (const char *dir)
{
  g_autofree char *spare = vmctl_path (dir, VMCTL_SHARE_SPARE_PLAN);
  struct statx status = { 0 };
  gboolean has_plan = statx (AT_FDCWD, spare, 0, STATX_MTIME, &status) == 0;

  if (!has_plan)
    statx (AT_FDCWD, dir, 0, STATX_MTIME | STATX_BTIME, &status);

  struct statx_timestamp stamp =
      !has_plan && (status.stx_mask & STATX_BTIME) ? status.stx_btime : status.stx_mtime;
  g_autoptr (GDateTime) time = g_date_time_new_from_unix_utc (stamp.tv_sec);
  g_autofree char *seconds = time != NULL ? g_date_time_format (time, "%Y-%m-%dT%H:%M:%S") : NULL;

  return seconds != NULL ? g_strdup_printf ("%s.%06uZ", seconds, stamp.tv_nsec / 1000) : NULL;
}

static void
add_plan (JsonObject *record, const char *dir)
{
  g_autoptr (JsonObject) plan = vmctl_stored_plan_load (dir, NULL, NULL);

  if (plan == NULL)
    return;
  vmctl_json_copy (record, plan, VMCTL_ARGV ("project"));
  json_object_set_string_member (record, "share", vmctl_json_string (plan, "mode"));
}

JsonObject *
vmctl_stand_in_new (const char *dir, const GError *damage)
{
  g_autofree char *log = vmctl_path (dir, VMCTL_SESSION_LOG);
  g_autofree char *id = g_path_get_basename (dir);
  g_autofree char *started = guess_start (dir);
  g_autoptr (JsonObject) start = vmctl_log_read_first (log, NULL);
  JsonObject *record = vmctl_json_new ("name", id);
  const char *name = vmctl_json_string (start, "name");

  json_object_set_string_member (record, "started", started);
  add_plan (record, dir);
  if (name != NULL && vmctl_check_name ("session", name, NULL))
    vmctl_json_copy (record, start,
                     VMCTL_ARGV ("name", "agent", "project", "share", "command", "started", "layer",
                                 "clean_layer", "parent", "worktree", VMCTL_RECORD_PLAN_CHECK));
  if (vmctl_error_is (damage, NOT_SUPPORTED))
    {
      json_object_set_boolean_member (record, VMCTL_RECORD_NEWER, TRUE);
      /* A newer vmctl may need layers that it names elsewhere. */
      json_object_set_null_member (record, "layer");
    }
  vmctl_json_set_bytes (record, VMCTL_RECORD_DAMAGED, damage->message);
  return record;
}
