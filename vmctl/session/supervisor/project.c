/* A session's shared folders. */
#include "session/supervisor/project.h"

#include "base/error.h"
#include "base/fd.h"
#include "base/json.h"
#include "project/changes.h"
#include "project/layout.h"
#include "project/plan.h"
#include "project/share.h"
#include "session/undo.h"

#include <fcntl.h>
#include <glib-unix.h>

#define MAX_IN_RECORD 20
#define PIPE_SIZE (1 << 20)

static const struct
{
  VmctlViewEvent event;
  const char *action;
  const char *reason;
  const char *list; /* In the record. */
} events[] = {
  { VMCTL_VIEW_READ, "read" },
  { VMCTL_VIEW_CHANGED, "changed" },
  { VMCTL_VIEW_REFUSED, "refused", "read-only", "refused" },
  { VMCTL_VIEW_HIDDEN, "refused", "hidden", "hidden" },
  { VMCTL_VIEW_UNSAVED, "refused", "the journal could not save it", "unsaved" },
};

struct Project
{
  char *dir;
  JsonObject *plan;
  VmctlChannel *channel;
  VmctlLog *log;
  int reports;
  GSource *watch;
  GString *unread;
  JsonObject *lists;
};

gboolean
project_start (Project **project, VmctlStore *store, const char *dir, JsonObject *plan,
               VmctlMachine *machine, GCancellable *cancellable, GError **error)
{
  JsonArray *folders = vmctl_json_array (plan, "folders");
  vmctl_autofd int views_end = -1;

  if (folders == NULL || json_array_get_length (folders) == 0)
    return TRUE;
  *project = g_new (Project, 1);
  **project =
      (Project){ g_strdup (dir), json_object_ref (plan),        vmctl_machine_get_channel (machine),
                 .reports = -1,  .unread = g_string_new (NULL), .lists = json_object_new () };
  if (!vmctl_pipe (&(*project)->reports, &views_end, error))
    return FALSE;
  fcntl (views_end, F_SETPIPE_SZ, PIPE_SIZE);
  g_unix_set_fd_nonblocking ((*project)->reports, TRUE, NULL);

  VmctlShare share = { plan, dir, views_end };

  if (!vmctl_share_prepare (&share, cancellable, error))
    return FALSE;

  /* An undo that begins from now on sees the plan, and one that is under way is waited for. */
  vmctl_autofd int lock = vmctl_session_lock_project (store, TRUE, cancellable, error);

  if (lock < 0)
    return FALSE;
  vmctl_close (&lock);
  return vmctl_machine_share (machine, &share, cancellable, error);
}

static void
note_in_record (Project *project, const char *key, JsonObject *entry)
{
  if (vmctl_json_array (project->lists, key) == NULL)
    json_object_set_array_member (project->lists, key, json_array_new ());

  JsonArray *list = vmctl_json_array (project->lists, key);

  if (json_array_get_length (list) < MAX_IN_RECORD)
    json_array_add_element (list, json_object_dup_member (entry, "path"));
}

static void
take_report (Project *project, const char *report)
{
  vmctl_autobuffer VmctlBuffer fields = { 0 };

  if (report[0] == VMCTL_VIEW_CROWDED && project->channel != NULL)
    {
      vmctl_fields_add (&fields, "view", VMCTL_GUEST_VIEW);
      vmctl_channel_tell (project->channel, "forget", &fields);
    }
  for (gsize i = 0; i < G_N_ELEMENTS (events); i++)
    {
      if (report[0] != (char) events[i].event)
        continue;

      g_autofree char *path =
          report[1] != '\0' ? vmctl_share_show_path (project->plan, report + 1) : g_strdup ("...");
      g_autoptr (JsonObject) entry = vmctl_json_new ("path", path);

      json_object_set_string_member (entry, "action", events[i].action);
      if (report[1] == '\0')
        json_object_set_string_member (entry, "reason", "too many to log; the rest are left out");
      else if (events[i].reason != NULL)
        json_object_set_string_member (entry, "reason", events[i].reason);
      vmctl_log_write (project->log, "file", entry);
      if (events[i].list != NULL)
        note_in_record (project, events[i].list, entry);
    }
}

/* Gives what read() did. */
static gssize
read_reports (Project *project)
{
  char block[16384];
  gssize count = read (project->reports, block, sizeof block);

  for (gssize i = 0; i < count; i++)
    if (block[i] == '\0')
      {
        take_report (project, project->unread->str);
        g_string_truncate (project->unread, 0);
      }
    else if (project->unread->len <= PATH_MAX)
      g_string_append_c (project->unread, block[i]);
  return count;
}

static gboolean
on_reports (int fd, GIOCondition condition, gpointer project)
{
  return read_reports (project) != 0;
}

void
project_watch (Project *project, VmctlLog *log)
{
  if (project == NULL)
    return;
  project->log = log;
  project->watch = vmctl_watch_fd (NULL, project->reports, G_IO_IN | G_IO_HUP, on_reports, project);
}

void
project_finish (Project *project, JsonObject *record)
{
  if (project == NULL)
    return;
  project->channel = NULL;
  vmctl_clear_source (&project->watch);
  while (project->log != NULL && read_reports (project) > 0)
    ;
  if (record != NULL)
    {
      vmctl_json_update (record, project->lists);
      /* If this fails, the first diff or undo tries again. */
      vmctl_changes_seal (project->dir, NULL, NULL);
    }
  vmctl_close (&project->reports);
  g_string_free (project->unread, TRUE);
  json_object_unref (project->lists);
  json_object_unref (project->plan);
  g_free (project->dir);
  g_free (project);
}
