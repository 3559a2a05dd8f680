/* A session's shared folders: their start, what the view reports, and their end. */
#include "base/fd.h"
#include "base/files.h"
#include "base/json.h"
#include "base/units.h"
#include "history/undo.h"
#include "project/changes.h"
#include "project/layout.h"
#include "project/plan.h"
#include "project/share.h"
#include "session/supervisor/supervisor.h"

#include <fcntl.h>
#include <glib-unix.h>

#define MAX_IN_RECORD 20
#define MAX_NUDGE_BYTES 65536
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
  { VMCTL_VIEW_UNSAVED, "refused", "the journal could not save it" },
};

struct Project
{
  JsonObject *plan;
  int reports;
  GSource *watch;
  GString *unread;
  gboolean warned;
  VmctlBuffer nudges; /* For the guest, once it has answered the last ones. */
  gboolean is_nudging;
};

gboolean
project_start (Supervisor *supervisor, JsonObject *plan, GCancellable *cancellable, GError **error)
{
  JsonArray *folders = vmctl_json_array (plan, "folders");
  vmctl_autofd int views_end = -1;

  if (folders == NULL || json_array_get_length (folders) == 0)
    {
      vmctl_machine_share_nothing (supervisor->machine);
      return TRUE;
    }

  Project *project = supervisor->project = g_new (Project, 1);

  *project = (Project){ json_object_ref (plan), .reports = -1, .unread = g_string_new (NULL) };
  if (!vmctl_pipe (&project->reports, &views_end, error))
    return FALSE;
  fcntl (views_end, F_SETPIPE_SZ, PIPE_SIZE);
  g_unix_set_fd_nonblocking (project->reports, TRUE, NULL);

  VmctlShare share = { plan, supervisor->dir, views_end };

  if (!vmctl_share_prepare (&share, cancellable, error))
    return FALSE;

  /* An undo that begins from now on sees the plan, and one that is under way is waited for. */
  vmctl_autofd int lock = vmctl_session_lock_project (supervisor->store, TRUE, cancellable, error);

  if (lock < 0)
    return FALSE;
  vmctl_close (&lock);
  return vmctl_machine_share (supervisor->machine, &share, cancellable, error);
}

static void
note_in_record (JsonObject *record, const char *key, JsonObject *entry)
{
  if (vmctl_json_array (record, key) == NULL)
    json_object_set_array_member (record, key, json_array_new ());
  if (json_array_get_length (vmctl_json_array (record, key)) < MAX_IN_RECORD)
    json_array_add_element (vmctl_json_array (record, key), json_object_dup_member (entry, "path"));
}

static void
note_quota (Supervisor *supervisor)
{
  gint64 quota = vmctl_json_int (supervisor->project->plan, "quota");

  g_autofree char *size = vmctl_format_size (quota);

  vmctl_log_write_limit (supervisor->log, "project-quota", quota);
  supervisor_warn (
      supervisor,
      "the project grew by its quota of %s, and writes were refused; --project-quota raises it",
      size);
}

static void send_nudges (Supervisor *supervisor);

static void
on_nudged (int status, const GError *error, gpointer data)
{
  Supervisor *supervisor = data;

  supervisor->project->is_nudging = FALSE;
  if (error == NULL)
    send_nudges (supervisor);
}

/* One call at a time, so that they don't pile up for a guest that takes none. */
static void
send_nudges (Supervisor *supervisor)
{
  Project *project = supervisor->project;

  if (project->is_nudging || supervisor->reason != NULL
      || vmctl_buffer_bytes (&project->nudges).size == 0)
    return;
  project->is_nudging = TRUE;
  vmctl_channel_ask (supervisor->channel, "nudge", &project->nudges, on_nudged, supervisor);
  vmctl_buffer_clear (&project->nudges);
}

static void
take_report (Supervisor *supervisor, const char *report)
{
  Project *project = supervisor->project;
  vmctl_autobuffer VmctlBuffer fields = { 0 };

  if (report[0] == VMCTL_VIEW_CROWDED && supervisor->channel != NULL)
    {
      vmctl_fields_add (&fields, "view", VMCTL_GUEST_VIEW);
      vmctl_channel_tell (supervisor->channel, "forget", &fields);
    }
  if (report[0] == VMCTL_VIEW_SAVED && vmctl_buffer_bytes (&project->nudges).size < MAX_NUDGE_BYTES)
    {
      g_autofree char *path = vmctl_path (VMCTL_GUEST_VIEW, report + 1);

      vmctl_fields_add (&project->nudges, "path", path);
    }
  if (report[0] == VMCTL_VIEW_QUOTA)
    note_quota (supervisor);
  if (report[0] == VMCTL_VIEW_UNSAVED && !project->warned)
    {
      project->warned = TRUE;
      supervisor_warn (supervisor, "refused changes to the project that could not have been "
                                   "undone, for lack of space or access; the log names them");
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
      vmctl_log_write (supervisor->log, "file", entry);
      if (events[i].list != NULL)
        note_in_record (supervisor->record, events[i].list, entry);
    }
}

/* Gives what read() did. */
static gssize
read_reports (Supervisor *supervisor)
{
  GString *unread = supervisor->project->unread;
  char block[16384];
  gssize count = read (supervisor->project->reports, block, sizeof block);

  for (gssize i = 0; i < count; i++)
    if (block[i] == '\0')
      {
        take_report (supervisor, unread->str);
        g_string_truncate (unread, 0);
      }
    else if (unread->len <= PATH_MAX)
      g_string_append_c (unread, block[i]);
  return count;
}

static gboolean
on_reports (int fd, GIOCondition condition, gpointer supervisor)
{
  gssize count = read_reports (supervisor);

  send_nudges (supervisor);
  return count != 0;
}

void
project_watch (Supervisor *supervisor)
{
  if (supervisor->project != NULL)
    supervisor->project->watch = vmctl_watch_fd (NULL, supervisor->project->reports,
                                                 G_IO_IN | G_IO_HUP, on_reports, supervisor);
}

void
project_finish (Supervisor *supervisor)
{
  Project *project = supervisor->project;

  if (project == NULL)
    return;
  vmctl_clear_source (&project->watch);
  if (supervisor->record != NULL)
    {
      while (read_reports (supervisor) > 0)
        ;
      /* If this fails, the first diff or undo tries again. */
      vmctl_changes_seal (supervisor->dir, NULL, NULL);
    }
  vmctl_close (&project->reports);
  g_string_free (project->unread, TRUE);
  vmctl_buffer_clear (&project->nudges);
  json_object_unref (project->plan);
  g_clear_pointer (&supervisor->project, g_free);
}
