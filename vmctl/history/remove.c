/* Removes sessions' folders, so that an interrupted removal is never taken for damage. */
#include "base/error.h"
#include "base/fd.h"
#include "base/files.h"
#include "base/lock.h"
#include "base/program.h"
#include "history/record.h"

#include <fcntl.h>

/* The mark is made first and removed last. Renaming the record to it works on a full disk too. */
static gboolean
remove_locked (const char *dir, GError **error)
{
  g_autofree char *record = vmctl_path (dir, VMCTL_SESSION_RECORD);
  g_autofree char *mark = vmctl_path (dir, VMCTL_SESSION_REMOVING);

  if (rename (record, mark) < 0)
    {
      vmctl_autofd int made = open (mark, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);

      if (made < 0 && errno != ENOSPC && errno != EDQUOT)
        return vmctl_fail_errno (error, "can't remove %s", dir);
    }

  g_auto (GStrv) names = vmctl_list_dir (dir, "");

  for (GStrv name = names; *name != NULL; name++)
    {
      g_autofree char *path = vmctl_path (dir, *name);

      if (!g_strv_contains (VMCTL_ARGV (VMCTL_SESSION_REMOVING, VMCTL_LOCK_NAME), *name)
          && !vmctl_remove_tree (path, error))
        return FALSE;
    }
  return vmctl_remove_tree (dir, error);
}

gboolean
vmctl_session_remove (VmctlStore *store, const char *id, GError **error)
{
  g_autofree char *dir = vmctl_session_dir (store, id);
  vmctl_autofd int lock = vmctl_lock_dir (dir, 0, NULL, error);

  return lock >= 0 && remove_locked (dir, error);
}

/* A record that can't be reached, as for lack of permission, doesn't count as missing. */
static gboolean
is_abandoned (const char *dir)
{
  g_autofree char *record = vmctl_path (dir, VMCTL_SESSION_RECORD);

  return access (record, F_OK) < 0 && errno == ENOENT && !vmctl_stand_in_is_due (dir, FALSE);
}

guint
vmctl_session_clear_unfinished (VmctlStore *store, gboolean dry_run, gint64 *freed)
{
  g_autofree char *sessions = vmctl_session_dir (store, "");
  g_auto (GStrv) ids = vmctl_list_dir (sessions, "");
  guint count = 0;

  for (GStrv id = ids; *id != NULL; id++)
    {
      g_autofree char *dir = vmctl_path (sessions, *id);
      /* A start or a removal that is under way holds the lock. Only an abandoned folder's lock is
       * tried, since holding a session's would make the session look running. */
      vmctl_autofd int lock = is_abandoned (dir) ? vmctl_lock_dir (dir, 0, NULL, NULL) : -1;

      if (lock < 0 || !is_abandoned (dir))
        continue;

      gint64 size = vmctl_tree_usage (dir);

      if (dry_run || remove_locked (dir, NULL))
        {
          *freed += size;
          count++;
        }
    }
  return count;
}
