/* What ends a session, and what is done then. */
#include "base/error.h"
#include "base/fd.h"
#include "base/files.h"
#include "base/json.h"
#include "history/sealing.h"
#include "session/launch.h"
#include "session/supervisor/supervisor.h"
#include "session/trace.h"

#include <glib-unix.h>

/* For a command to end by itself once it has been told to. */
#define GRACE_SECONDS 5
#define MAX_WARNINGS 20
#define CONSOLE_FLUSH_SECONDS 2

gboolean
supervisor_mark (Supervisor *supervisor, const char *phase)
{
  vmctl_trace_mark (supervisor->trace, phase);
  return TRUE;
}

void
supervisor_end (Supervisor *supervisor, const char *reason, GError *failure)
{
  if (supervisor->reason != NULL)
    {
      g_clear_error (&failure);
      return;
    }
  supervisor->reason = reason;
  supervisor->failure = failure;
}

void
supervisor_warn (Supervisor *supervisor, const char *format, ...)
{
  va_list args;

  va_start (args, format);
  g_autofree char *text = g_strdup_vprintf (format, args);
  va_end (args);

  guint count = json_array_get_length (supervisor->warnings);

  for (guint i = 0; i < count; i++)
    if (g_str_equal (json_array_get_string_element (supervisor->warnings, i), text))
      return;
  if (count < MAX_WARNINGS)
    json_array_add_string_element (supervisor->warnings, text);
}

static gboolean
on_signal (gpointer supervisor)
{
  supervisor_end (supervisor, "stop", NULL);
  return G_SOURCE_CONTINUE;
}

static void
on_helper_lost (const GError *error, gpointer supervisor)
{
  supervisor_end (supervisor, "crash", g_error_copy (error));
}

static gboolean
ended_by (const Supervisor *supervisor, const char *reason)
{
  return g_strcmp0 (supervisor->reason, reason) == 0;
}

/* An interactive shell ignores SIGTERM, but not the loss of its terminal. */
static void
end_command (Supervisor *supervisor)
{
  supervisor->status = 128 + SIGKILL;
  vmctl_channel_signal (supervisor->channel, supervisor->process, SIGTERM);
  if (supervisor->on_terminal)
    vmctl_channel_signal (supervisor->channel, supervisor->process, SIGHUP);
  vmctl_run_until (NULL, &supervisor->command_ended, vmctl_deadline (GRACE_SECONDS), NULL, NULL);
}

void
supervisor_run (Supervisor *supervisor)
{
  g_unix_signal_add (SIGTERM, on_signal, supervisor);
  g_unix_signal_add (SIGINT, on_signal, supervisor);
  g_unix_signal_add (SIGHUP, on_signal, supervisor);
  vmctl_machine_watch (supervisor->machine, on_helper_lost, supervisor);
  limits_start (supervisor);

  while (supervisor->reason == NULL)
    g_main_context_iteration (NULL, TRUE);
  supervisor_mark (supervisor, "run the command");

  clients_close_door (supervisor);
  if (!supervisor->command_ended && supervisor->failure == NULL)
    end_command (supervisor);
  if (ended_by (supervisor, "timeout"))
    supervisor->status = VMCTL_EXIT_TIMEOUT;
  if (supervisor->console != NULL && supervisor->command_ended)
    console_flush (supervisor->console, vmctl_deadline (CONSOLE_FLUSH_SECONDS));
}

static void
record_end (Supervisor *supervisor, gboolean disk_clean)
{
  g_autoptr (JsonObject) end = vmctl_json_new ("reason", supervisor->reason);

  json_object_set_int_member (end, "exit_code", supervisor->status);
  json_object_set_boolean_member (end, "disk_clean", disk_clean);
  supervisor_update_record (supervisor, supervisor->record);
  vmctl_session_seal (supervisor->dir, supervisor->log, supervisor->record, end,
                      supervisor->failure == NULL ? &supervisor->failure : NULL);
}

void
supervisor_finish (Supervisor *supervisor)
{
  gboolean disk_clean = FALSE;

  clients_close_door (supervisor);
  network_close_ports (supervisor);
  display_finish (supervisor);
  if (supervisor->process != 0)
    vmctl_channel_forget (supervisor->channel, supervisor->process);
  if (supervisor->record != NULL)
    limits_finish (supervisor);
  supervisor_mark (supervisor, "end the command");
  keeping_finish (supervisor);
  if (supervisor->failure != NULL)
    supervisor->status = VMCTL_EXIT_FAILURE;

  audit_stop (supervisor);
  supervisor_mark (supervisor, "take in kept files and the last reports");
  /* A freeze writes out all that the guest has cached, which a full disk has no room for. */
  if (supervisor->record != NULL && supervisor->failure == NULL)
    disk_clean = vmctl_machine_freeze (supervisor->machine, NULL);
  else if (supervisor->record != NULL)
    vmctl_machine_pause (supervisor->machine, NULL);
  supervisor_mark (supervisor, "freeze the disk");
  if (supervisor->record != NULL)
    network_finish (supervisor);
  g_clear_pointer (&supervisor->machine, vmctl_machine_free);
  supervisor->channel = NULL;
  supervisor_mark (supervisor, "end the VM and its helpers");
  login_finish (supervisor);
  project_finish (supervisor);
  caching_finish (supervisor, disk_clean);

  if (supervisor->record != NULL)
    record_end (supervisor, disk_clean);
  else if (supervisor->dir != NULL)
    vmctl_remove_tree (supervisor->dir, NULL);
  vmctl_close (&supervisor->name_lock);
  vmctl_close (&supervisor->lock);
  supervisor_mark (supervisor, "seal the evidence");
  clients_dismiss (supervisor);
}
