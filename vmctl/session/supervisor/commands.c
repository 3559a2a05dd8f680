/* Runs the user's commands in the guest, within the session's fences, and logs each. */
#include "base/error.h"
#include "base/fd.h"
#include "base/json.h"
#include "base/program.h"
#include "session/supervisor/supervisor.h"

#define SETUP_SECONDS 600

static void
log_command (Supervisor *supervisor, const VmctlCommand *command)
{
  g_autoptr (JsonObject) entry = json_object_new ();

  vmctl_json_set_strv (entry, "argv", command->argv);
  json_object_set_boolean_member (entry, "root", command->as_root);
  vmctl_log_write (supervisor->log, "exec", entry);
}

/* What runs as root is vmctl's own. */
static void
confine (const Supervisor *supervisor, VmctlCommand *command)
{
  command->no_sudo = !command->as_root && !vmctl_json_bool (supervisor->record, "sudo");
  command->read_only_system =
      !command->as_root && vmctl_json_bool (supervisor->record, "read_only_system");
}

gboolean
supervisor_run_setup (Supervisor *supervisor, JsonObject *request, GCancellable *cancellable,
                      GError **error)
{
  g_autofree char *script = vmctl_json_dup_bytes (request, "setup");
  VmctlCommand command = { VMCTL_ARGV ("sh", "-e", "-c", script),
                           (const char *const *) supervisor->env, supervisor->folder };
  g_auto (VmctlTranscript) output = { 0 };
  gint64 timeout = vmctl_json_int (request, "timeout");

  if (script == NULL)
    return TRUE;
  confine (supervisor, &command);
  log_command (supervisor, &command);
  if (vmctl_channel_run (
          supervisor->channel, &command, &output,
          vmctl_deadline (timeout > 0 ? MIN (timeout, SETUP_SECONDS) : SETUP_SECONDS), cancellable,
          error))
    return TRUE;
  g_prefix_error (error, "the agent's 'setup' failed: ");
  vmctl_transcript_explain (&output, error);
  vmctl_error_append (error, "Correct it in the definition, which `vmctl agent show %s` names.",
                      vmctl_json_string (request, "agent"));
  return FALSE;
}

guint32
supervisor_exec (Supervisor *supervisor, JsonObject *request, const int *streams,
                 VmctlReplyFunc done, gpointer data)
{
  g_auto (GStrv) argv = vmctl_json_dup_strv (request, "command");
  g_auto (GStrv) own_env = vmctl_json_dup_strv (request, "env");
  g_autoptr (GStrvBuilder) builder = g_strv_builder_new ();
  gboolean as_root = vmctl_json_bool (request, "root");
  gint64 rows = vmctl_json_int (request, "rows");
  gint64 columns = vmctl_json_int (request, "columns");

  /* What runs as root is vmctl's own, and must not depend on the user's PATH. */
  if (!as_root)
    g_strv_builder_addv (builder, (const char **) supervisor->env);
  g_strv_builder_addv (builder, (const char **) own_env);

  g_auto (GStrv) env = g_strv_builder_end (builder);
  VmctlCommand command = {
    .argv = (const char *const *) argv,
    .env = (const char *const *) env,
    .folder = supervisor->folder,
    .as_root = as_root,
    .terminal = vmctl_json_bool (request, "terminal"),
    .rows = rows > 0 ? (guint) rows : SUPERVISOR_DEFAULT_ROWS,
    .columns = columns > 0 ? (guint) columns : SUPERVISOR_DEFAULT_COLUMNS,
  };

  confine (supervisor, &command);
  if (vmctl_json_object (request, "input") != NULL)
    vmctl_log_write (supervisor->log, "input", vmctl_json_object (request, "input"));
  else
    log_command (supervisor, &command);

  guint32 process = vmctl_channel_exec (supervisor->channel, &command, streams, done, data);

  if (!as_root)
    clipboard_watch (supervisor, process);
  return process;
}
