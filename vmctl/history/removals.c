/* The store's list of the sessions that were removed. */
#include "history/removals.h"

#include "base/error.h"
#include "base/fd.h"
#include "base/files.h"
#include "base/units.h"
#include "evidence/log.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#define CURRENT "removed.jsonl"
#define OLDER CURRENT ".1"
/* About 16,000 lines. */
#define MAX_SIZE (4 << 20)
/* A shorter word would begin some old id by chance. */
#define SHORTEST_PREFIX 4

char *
vmctl_removals_describe (const VmctlRecord *record, const char *why)
{
  g_autofree char *now = vmctl_timestamp_now ();
  g_autoptr (VmctlSessionStart) who = vmctl_session_start_new ();

  vmctl_log_identify (who);
  return vmctl_value_print (&vmctl_removed_session_type,
                            &(VmctlRemovedSession){ now, "removed", record->start.id,
                                                    record->start.settings.name, who->user,
                                                    who->machine, why, record->digest });
}

/* A quota that is used up counts as a full disk. */
static gboolean
fail_to_write (const char *path, GError **error)
{
  errno = errno == EDQUOT ? ENOSPC : errno;
  return vmctl_fail_errno (error, "can't write %s", path);
}

gboolean
vmctl_removals_append (VmctlStore *store, const char *line, GError **error)
{
  g_autofree char *path = vmctl_path (store->data, CURRENT);
  g_autofree char *older = vmctl_path (store->data, OLDER);
  /* The lock is the folder's own, since a full disk has no room for a lock file. */
  vmctl_autofd int lock = open (store->data, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  struct stat status;

  flock (lock, LOCK_EX);
  if (stat (path, &status) == 0 && status.st_size >= MAX_SIZE)
    rename (path, older);

  vmctl_autofd int fd = open (path, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
  char last = '\n';

  if (fd < 0 || fstat (fd, &status) < 0
      || (status.st_size > 0 && pread (fd, &last, 1, status.st_size - 1) < 0))
    return fail_to_write (path, error);

  /* A full disk may have cut the line before this one short. */
  g_autofree char *text = g_strconcat (last != '\n' ? "\n" : "", line, "\n", NULL);

  return vmctl_write_all (fd, text, strlen (text)) || fail_to_write (path, error);
}

/* The file's last line about @reference, or NULL. */
static VmctlRemovedSession *
find_in (VmctlStore *store, const char *name, const char *reference)
{
  g_autofree char *path = vmctl_path (store->data, name);
  g_autoptr (GString) text = vmctl_read_file (path, 2L * MAX_SIZE, NULL);
  VmctlRemovedSession *found = NULL;

  for (char *rest = text != NULL ? text->str : NULL; rest != NULL;)
    {
      const char *line = strsep (&rest, "\n");
      g_autoptr (VmctlRemovedSession) removed =
          strstr (line, reference) != NULL
              ? vmctl_value_parse (&vmctl_removed_session_type, line, strlen (line), NULL)
              : NULL;

      if (removed != NULL
          && (g_strcmp0 (removed->name, reference) == 0
              || (strlen (reference) >= SHORTEST_PREFIX
                  && g_str_has_prefix (removed->session, reference))))
        {
          vmctl_removed_session_free (found);
          found = g_steal_pointer (&removed);
        }
    }
  return found;
}

void
vmctl_removals_explain (VmctlStore *store, const char *reference, GError **error)
{
  if (error == NULL || !vmctl_error_is (*error, NOT_FOUND) || *reference == '\0')
    return;

  g_autoptr (VmctlRemovedSession) removed = find_in (store, CURRENT, reference);

  if (removed == NULL && (removed = find_in (store, OLDER, reference)) == NULL)
    return;
  g_clear_error (error);
  g_set_error (error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND,
               "there is no session '%s': it was removed on %.10s at %.8s UTC, by %s (%s)\n"
               "`vmctl session ls` lists those that are left.",
               reference, removed->time, removed->time + MIN (strlen (removed->time), 11),
               removed->user, removed->why);
}
