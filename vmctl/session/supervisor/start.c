/* The bind phase: makes a session of a prepared VM. */
#include "agent/build.h"
#include "base/error.h"
#include "base/fd.h"
#include "base/files.h"
#include "base/json.h"
#include "base/lock.h"
#include "base/program.h"
#include "base/units.h"
#include "history/record.h"
#include "history/stored.h"
#include "machine/copy.h"
#include "session/supervisor/supervisor.h"
#include "template/template.h"

static JsonObject *
make_record (Supervisor *supervisor, JsonObject *request)
{
  JsonObject *record = vmctl_json_new ("id", supervisor->id);
  g_autofree char *made_up =
      g_strdup_printf ("%.56s-%.6s", vmctl_json_string (request, "agent"), supervisor->id);
  const char *name = vmctl_json_string (request, "name");
  g_autofree char *now = vmctl_timestamp_now ();

  json_object_set_string_member (record, "name", name != NULL ? name : made_up);
  /* Not the variables, which may hold passwords. */
  for (const char *const *key =
           VMCTL_ARGV ("agent", "project", "share", "command", "cpus", "memory", "timeout", "disk",
                       "profile", "warm", "prompt");
       *key != NULL; key++)
    json_object_set_member (record, *key, json_object_dup_member (request, *key));
  json_object_set_boolean_member (record, "sudo", vmctl_json_int (request, "sudo") != 0);
  json_object_set_boolean_member (record, "read_only_system",
                                  vmctl_json_int (request, "read-only-system") != 0);
  json_object_set_boolean_member (record, "raw_terminal",
                                  vmctl_json_int (request, "raw-terminal") != 0);
  vmctl_json_copy (record, request,
                   VMCTL_ARGV ("parent", "clean_layer", "edit", "cache", "worktree"));
  json_object_set_string_member (record, "accelerator", vmctl_accelerator_name (supervisor->kvm));
  json_object_set_boolean_member (record, "display",
                                  vmctl_layer_has_display (supervisor->snapshot));
  json_object_set_boolean_member (record, "scope", supervisor->in_scope);
  json_object_set_string_member (record, "layer", supervisor->snapshot->id);
  json_object_set_int_member (record, "generation",
                              vmctl_json_int (supervisor->snapshot->parent->facts, "generation"));
  json_object_set_string_member (record, "started", now);
  return record;
}

static gboolean
fit_machine (Supervisor *supervisor, JsonObject *record, GCancellable *cancellable, GError **error)
{
  g_autofree char *host_name =
      g_strdelimit (g_ascii_strdown (vmctl_json_string (record, "name"), -1), "._", '-');

  vmctl_machine_set_name (supervisor->machine, host_name);
  if (vmctl_json_bool (record, "read_only_system"))
    vmctl_machine_add_scratch (supervisor->machine);
  return vmctl_json_int (record, "disk") == 0
         || vmctl_machine_limit_disk (supervisor->machine, vmctl_json_int (record, "disk"),
                                      cancellable, error);
}

void
supervisor_update_record (Supervisor *supervisor, JsonObject *record)
{
  network_describe (supervisor, record);
  json_object_set_array_member (record, "warnings", json_array_ref (supervisor->warnings));
}

gboolean
supervisor_save_record (Supervisor *supervisor, JsonObject *record, GError **error)
{
  supervisor_update_record (supervisor, record);
  return vmctl_session_save (supervisor->dir, record, error);
}

/* From here on the session is listed, and is kept however it ends. */
static gboolean
open_record (Supervisor *supervisor, JsonObject *record, JsonObject *request, GError **error)
{
  g_autofree char *log = vmctl_path (supervisor->dir, VMCTL_SESSION_LOG);

  supervisor->log = vmctl_log_new (log, error);
  if (supervisor->log == NULL || !clients_listen (supervisor, error))
    return FALSE;
  vmctl_session_tie_files (record, vmctl_json_object (request, "folders"),
                           vmctl_json_object (request, "request"));
  vmctl_log_write (supervisor->log, "start", record);

  if (!supervisor_save_record (supervisor, record, error))
    return FALSE;
  supervisor->record = json_object_ref (record);
  project_watch (supervisor);
  login_start (supervisor, request);
  supervisor->audit = audit_start (supervisor->log, supervisor->dir, supervisor->snapshot,
                                   supervisor->machine, error);
  return supervisor->audit != NULL;
}

static gboolean
copy_files (Supervisor *supervisor, JsonObject *request, GCancellable *cancellable, GError **error)
{
  JsonArray *copies = vmctl_json_array (request, "copies");

  for (guint i = 0; i < json_array_get_length (copies); i++)
    vmctl_log_write (supervisor->log, "copy", json_array_get_object_element (copies, i));
  return vmctl_machine_copy_in (supervisor->machine, copies, cancellable, error);
}

static void
on_command_done (int status, const GError *error, gpointer data)
{
  Supervisor *supervisor = data;

  supervisor->command_ended = TRUE;
  if (error == NULL)
    supervisor->status = status;
  supervisor_end (supervisor, error != NULL ? "crash" : "exit",
                  error != NULL ? g_error_copy (error) : NULL);
}

static gboolean
start_command (Supervisor *supervisor, VmctlMessage *request, GError **error)
{
  int streams[3];

  /* Only now have all the jails been heard from, and so finished setting themselves up. */
  drift_start (supervisor);
  clients_take_streams (request, streams);
  if (vmctl_json_int (request->body, "detach"))
    {
      supervisor->console = console_new (&streams[STDIN_FILENO], &streams[STDOUT_FILENO], error);
      if (supervisor->console == NULL)
        return FALSE;
      json_object_set_boolean_member (request->body, "terminal", TRUE);
    }
  supervisor->on_terminal = vmctl_json_bool (request->body, "terminal");
  supervisor->process =
      supervisor_exec (supervisor, request->body, streams, on_command_done, supervisor);
  return audit_record (supervisor->audit, supervisor->process, request->body, error);
}

static gboolean
keep_request (const Supervisor *supervisor, JsonObject *request, GError **error)
{
  return vmctl_json_object (request, "request") == NULL
         || vmctl_session_save_request (supervisor->dir, vmctl_json_object (request, "request"),
                                        error);
}

/* The later one's variables win. */
static GStrv
join_env (JsonObject *first, JsonObject *second)
{
  g_autoptr (GStrvBuilder) builder = g_strv_builder_new ();
  g_auto (GStrv) earlier = vmctl_json_dup_strv (first, "env");
  g_auto (GStrv) later = vmctl_json_dup_strv (second, "env");

  g_strv_builder_addv (builder, (const char **) earlier);
  g_strv_builder_addv (builder, (const char **) later);
  return g_strv_builder_end (builder);
}

gboolean
supervisor_bind (Supervisor *supervisor, VmctlMessage *request, GCancellable *cancellable,
                 GError **error)
{
  g_autoptr (JsonObject) record = make_record (supervisor, request->body);
  JsonObject *network = vmctl_json_object (request->body, "network");

  if (vmctl_json_int (request->body, "first_stream") > 0)
    supervisor->name_lock = vmctl_message_steal_fd (request, 0);
  supervisor->folder = vmctl_json_dup_bytes (request->body, "project");
  supervisor->env = join_env (network, request->body);
  json_object_remove_member (request->body, "env");
  if (!keep_request (supervisor, request->body, error)
      || !fit_machine (supervisor, record, cancellable, error)
      || !caching_start (supervisor, request->body, cancellable, error)
      || !project_start (supervisor, vmctl_json_object (request->body, "folders"), cancellable,
                         error)
      || !supervisor_mark (supervisor, "start the view")
      || !open_record (supervisor, record, request->body, error)
      || !supervisor_mark (supervisor, "open the record")
      || !network_start (supervisor, network, error))
    return FALSE;
  if (!vmctl_json_bool (record, "warm"))
    vmctl_machine_finish_growing (supervisor->machine);

  return supervisor_mark (supervisor, "apply the network's rules")
         && vmctl_machine_settle (supervisor->machine, cancellable, error)
         && supervisor_mark (supervisor, "wait for the guest")
         && copy_files (supervisor, request->body, cancellable, error)
         && display_start (supervisor, request->body, cancellable, error)
         && keeping_start (supervisor, request->body, cancellable, error)
         && supervisor_run_setup (supervisor, request->body, cancellable, error)
         && supervisor_mark (supervisor, "restore kept files and set up")
         && start_command (supervisor, request, error)
         && supervisor_mark (supervisor, "start the command");
}
