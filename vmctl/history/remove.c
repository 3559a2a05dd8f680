/* Removes sessions' folders, so that an interrupted removal is never taken for damage. */
#include "base/error.h"
#include "base/fd.h"
#include "base/files.h"
#include "base/lock.h"
#include "base/program.h"
#include "history/removals.h"
#include "history/retention.h"
#include "project/ever-shared.h"

#include <fcntl.h>

/* The mark is made first and removed last. Renaming the record to it works on a full disk too. */
static gboolean
mark_removing (const char *dir, GError **error)
{
  g_autofree char *record = vmctl_path (dir, VMCTL_SESSION_RECORD);
  g_autofree char *mark = vmctl_path (dir, VMCTL_SESSION_REMOVING);

  if (rename (record, mark) < 0)
    {
      vmctl_autofd int made = open (mark, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);

      if (made < 0 && errno != ENOSPC && errno != EDQUOT)
        return vmctl_fail_errno (error, "can't remove %s", dir);
    }
  return TRUE;
}

static gboolean
remove_marked (const char *dir, GError **error)
{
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
vmctl_retention_remove (VmctlRetention *retention, const char *id, const char *why, GError **error)
{
  VmctlStore *store = retention->store;
  g_autofree char *dir = vmctl_session_dir (store, id);
  /* Before the lock, which would make a damaged session look like a start. */
  g_autoptr (VmctlRecord) record = vmctl_session_load (store, id, error);
  vmctl_autofd int lock = record != NULL ? vmctl_lock_dir (dir, 0, NULL, error) : -1;

  if (lock < 0 || !vmctl_retention_check (retention, record, error)
      || (retention->logger != VMCTL_LOGGER_NONE && retention->forwarder == NULL
          && (retention->forwarder = vmctl_forwarder_new (retention->logger, store, NULL, error))
                 == NULL))
    return FALSE;

  g_autofree char *line = vmctl_removals_describe (record, why);
  g_autoptr (GError) failure = NULL;
  gboolean is_noted = vmctl_removals_append (store, line, &failure);

  /* Only a full disk lets the removal go first, since that makes the room for the line. */
  if (!is_noted && !vmctl_error_is (failure, NO_SPACE))
    {
      g_propagate_error (error, g_steal_pointer (&failure));
      vmctl_error_append (error, "No session is removed unless that file says so.");
      return FALSE;
    }
  if (retention->forwarder != NULL)
    vmctl_forwarder_send (retention->forwarder, line);
  vmctl_ever_shared_catch_up (store);
  return mark_removing (dir, error) && remove_marked (dir, error)
         && (is_noted || vmctl_removals_append (store, line, error));
}

gboolean
vmctl_session_remove (VmctlStore *store, const char *id, GError **error)
{
  g_autoptr (VmctlRetention) retention = vmctl_retention_load (store, error);

  return retention != NULL && vmctl_retention_remove (retention, id, "session rm", error);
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

      if (dry_run || (mark_removing (dir, NULL) && remove_marked (dir, NULL)))
        {
          *freed += size;
          count++;
        }
    }
  return count;
}
