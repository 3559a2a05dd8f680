/* Stands in for a session's record that is damaged or missing, so that the session is still listed,
 * kept and undone. */
#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "history/record.h"
#include "project/layout.h"
#include "project/stored-share.h"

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
  gboolean goes_on = FALSE;

  if (vmctl_session_has_file (dir, VMCTL_SESSION_REMOVING))
    return FALSE;
  vmctl_event_free (vmctl_log_read_first (dir, &goes_on));
  /* A start writes the record between the log's first entry and its second. */
  return goes_on || vmctl_session_has_file (dir, VMCTL_SESSION_PIN)
         || (!is_locked && journal_holds_anything (dir));
}

/* When the share was stored, which is at the start; else when the folder was made or changed. */
static char *
guess_start (const char *dir)
{
  g_autofree char *spare = vmctl_path (dir, VMCTL_SHARE_SPARE_FILE);
  struct statx status = { 0 };
  gboolean has_share = statx (AT_FDCWD, spare, 0, STATX_MTIME, &status) == 0;

  if (!has_share)
    statx (AT_FDCWD, dir, 0, STATX_MTIME | STATX_BTIME, &status);

  struct statx_timestamp stamp =
      !has_share && (status.stx_mask & STATX_BTIME) ? status.stx_btime : status.stx_mtime;
  g_autoptr (GDateTime) time = g_date_time_new_from_unix_utc (stamp.tv_sec);
  g_autofree char *seconds = time != NULL ? g_date_time_format (time, "%Y-%m-%dT%H:%M:%S") : NULL;

  return seconds != NULL ? g_strdup_printf ("%s.%06uZ", seconds, stamp.tv_nsec / 1000)
                         : g_strdup ("");
}

VmctlRecord *
vmctl_stand_in_new (const char *dir, const GError *damage)
{
  g_autofree char *id = g_path_get_basename (dir);
  g_autofree char *started = guess_start (dir);
  g_autoptr (VmctlEvent) first = vmctl_log_read_first (dir, NULL);
  g_autoptr (VmctlShare) share = vmctl_share_load (dir, NULL, NULL);
  VmctlRecord record = { .start = { .settings.name = id, .started = started },
                         .state = VMCTL_SESSION_DAMAGED,
                         .stand_in = TRUE,
                         .damaged = damage->message,
                         .newer = vmctl_error_is (damage, NOT_SUPPORTED) };

  if (first != NULL && first->start.settings.name != NULL
      && vmctl_check_name ("session", first->start.settings.name, NULL))
    record.start = first->start;
  else if (share != NULL)
    {
      record.start.settings.project = share->project;
      record.start.settings.share = share->mode;
    }
  /* A newer vmctl may need layers that it names elsewhere. */
  if (record.newer)
    record.start.layer = NULL;
  return vmctl_record_copy (&record);
}
