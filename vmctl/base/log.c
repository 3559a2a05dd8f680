/* A session's log: one JSON object a line, only ever appended to. */
#include "base/log.h"

#include "base/error.h"
#include "base/fd.h"
#include "base/json.h"
#include "base/units.h"

#include <fcntl.h>

struct VmctlLog
{
  int fd;
};

VmctlLog *
vmctl_log_new (const char *path, GError **error)
{
  VmctlLog log = { open (path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600) };

  if (log.fd < 0)
    return vmctl_fail_errno_null (error, "can't write %s", path);
  return g_memdup2 (&log, sizeof log);
}

void
vmctl_log_free (VmctlLog *log)
{
  vmctl_close (&log->fd);
  g_free (log);
}

void
vmctl_log_write (VmctlLog *log, const char *type, JsonObject *fields)
{
  g_autofree char *now = vmctl_timestamp_now ();
  g_autoptr (JsonObject) entry = vmctl_json_new ("time", now);

  json_object_set_string_member (entry, "type", type);
  json_object_set_string_member (entry, "source", "host");
  vmctl_json_update (entry, fields);

  g_autofree char *text = vmctl_json_print (entry, FALSE);
  g_autofree char *line = g_strconcat (text, "\n", NULL);

  /* Only a full disk fails this, and the session is stopped before that. */
  vmctl_write_all (log->fd, line, strlen (line));
}
