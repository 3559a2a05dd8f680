/* A client's connection to a supervisor. */
#include "session/link.h"

#include "base/error.h"
#include "base/fd.h"
#include "base/files.h"
#include "base/json.h"
#include "base/lock.h"
#include "base/program.h"
#include "history/record.h"
#include "ipc/message.h"
#include "session/scope.h"
#include "session/trace.h"

#include <signal.h>
#include <sys/pidfd.h>
#include <sys/socket.h>

#define EXIT_SECONDS 60
/* More than all the waits of an end together. */
#define STOP_SECONDS 180

VmctlLink *
vmctl_link_new (int socket)
{
  return g_memdup2 (&(VmctlLink){ socket, -1, NULL, { -1, -1, -1 }, .trace = json_array_new () },
                    sizeof (VmctlLink));
}

void
vmctl_link_free (VmctlLink *link)
{
  vmctl_close (&link->socket);
  vmctl_close (&link->supervisor);
  for (gsize i = 0; i < G_N_ELEMENTS (link->streams); i++)
    vmctl_close (&link->streams[i]);
  g_clear_object (&link->child);
  json_array_unref (link->trace);
  g_free (link->session);
  g_free (link);
}

VmctlLink *
vmctl_link_spawn (JsonObject *prepare, GCancellable *cancellable, GError **error)
{
  g_autoptr (VmctlLink) link = vmctl_link_new (-1);
  int theirs = -1;

  if (!vmctl_socket_pair (SOCK_SEQPACKET, &link->socket, &theirs, error)
      || (link->child = vmctl_spawn_helper ("vmctl-supervisor", theirs, NULL, error)) == NULL)
    return NULL;

  const char *pid = g_subprocess_get_identifier (link->child);

  if (pid != NULL)
    link->supervisor = pidfd_open ((pid_t) g_ascii_strtoll (pid, NULL, 10), 0);

  /* Before it starts anything. Where it can't be had, `vmctl doctor` says so. */
  json_object_set_boolean_member (
      prepare, "scope",
      pid != NULL
          && vmctl_scope_enter (pid, vmctl_json_int (prepare, "memory"), cancellable, NULL));
  return vmctl_message_send (link->socket, prepare, NULL, 0, error) ? g_steal_pointer (&link)
                                                                    : NULL;
}

VmctlLink *
vmctl_link_connect (VmctlStore *store, JsonObject *record, GError **error)
{
  g_autofree char *dir = vmctl_session_dir (store, vmctl_json_string (record, "id"));
  int socket = vmctl_session_is_running (record)
                   ? vmctl_message_connect (dir, VMCTL_SESSION_SOCKET, NULL)
                   : -1;
  struct ucred peer = { 0 };

  if (socket < 0)
    return vmctl_fail_null (
        error, NOT_CONNECTED,
        "session %s is not running\nStart one that stays, with `vmctl session start --detach`.",
        vmctl_json_string (record, "name"));

  VmctlLink *link = vmctl_link_new (socket);

  link->session = vmctl_json_dup_bytes (record, "id");
  link->progress = store->progress;
  if (getsockopt (socket, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){ sizeof peer }) == 0)
    link->supervisor = pidfd_open (peer.pid, 0);
  return link;
}

static void
set_size (JsonObject *message, guint rows, guint columns)
{
  json_object_set_int_member (message, "rows", rows);
  json_object_set_int_member (message, "columns", columns);
}

gboolean
vmctl_link_open (VmctlLink *link, JsonObject *message, const VmctlRequest *request, int extra_fd,
                 GError **error)
{
  int fds[VMCTL_MESSAGE_MAX_FDS] = { extra_fd, -1, -1, -1 };
  guint first = extra_fd >= 0;
  guint pipes = request != NULL ? 3 - (request->merge_stderr != FALSE) : 0;
  gboolean sent = TRUE;

  for (guint i = 0; sent && i < pipes; i++)
    sent = i == STDIN_FILENO ? vmctl_pipe (&fds[first + i], &link->streams[i], error)
                             : vmctl_pipe (&link->streams[i], &fds[first + i], error);
  if (request != NULL)
    {
      json_object_set_boolean_member (message, "terminal", request->terminal);
      set_size (message, request->rows, request->columns);
    }
  json_object_set_int_member (message, "first_stream", first);
  sent = sent && vmctl_message_send (link->socket, message, fds, first + pipes, error);
  for (guint i = 0; i < pipes; i++)
    vmctl_close (&fds[first + i]);
  return sent;
}

static VmctlMessage *
receive (VmctlLink *link, GCancellable *cancellable, GError **error)
{
  g_autoptr (GError) failure = NULL;
  VmctlMessage *message =
      vmctl_message_receive (link->socket, VMCTL_NO_DEADLINE, cancellable, &failure);

  if (vmctl_error_is (failure, CONNECTION_CLOSED))
    return vmctl_fail_null (
        error, CONNECTION_CLOSED,
        "the session ended unexpectedly\n`vmctl session ls` shows what became of it.");
  if (message == NULL)
    g_propagate_error (error, g_steal_pointer (&failure));
  else
    vmctl_trace_move (link->trace, vmctl_json_array (message->body, "trace"));
  return message;
}

gboolean
vmctl_link_await_start (VmctlLink *link, GCancellable *cancellable, GError **error)
{
  g_autoptr (VmctlMessage) started = receive (link, cancellable, error);

  if (started == NULL)
    return FALSE;
  if (link->session == NULL)
    link->session = vmctl_json_dup_bytes (started->body, "id");
  link->has_raw_terminal = vmctl_json_bool (started->body, "raw_terminal");
  return TRUE;
}

void
vmctl_link_signal (VmctlLink *link, int number)
{
  g_autoptr (JsonObject) message = vmctl_json_new ("op", "signal");

  json_object_set_int_member (message, "signal", number);
  vmctl_message_send (link->socket, message, NULL, 0, NULL);
}

void
vmctl_link_resize (VmctlLink *link, guint rows, guint columns)
{
  g_autoptr (JsonObject) message = vmctl_json_new ("op", "resize");

  set_size (message, rows, columns);
  vmctl_message_send (link->socket, message, NULL, 0, NULL);
}

void
vmctl_link_stop (VmctlLink *link)
{
  g_autoptr (JsonObject) message = vmctl_json_new ("op", "stop");

  vmctl_message_send (link->socket, message, NULL, 0, NULL);
}

void
vmctl_link_await_exit (VmctlLink *link)
{
  gboolean ended =
      link->supervisor >= 0
      && vmctl_wait_readable (link->supervisor, vmctl_deadline (EXIT_SECONDS), NULL, NULL);

  if (ended && link->child != NULL)
    g_subprocess_wait (link->child, NULL, NULL);
}

static void
report_stop (VmctlLink *link)
{
  vmctl_trace_mark (link->trace, "end the supervisor");
  vmctl_trace_report (link->trace, "stop", &link->progress);
}

gboolean
vmctl_link_wait (VmctlLink *link, int *status, GCancellable *cancellable, GError **error)
{
  g_autoptr (VmctlMessage) end = receive (link, cancellable, error);

  if (end == NULL)
    return FALSE;
  if (vmctl_json_bool (end->body, "session_ended") && !link->is_warm)
    vmctl_link_await_exit (link);
  report_stop (link);

  g_autofree char *failure = vmctl_json_dup_bytes (end->body, "failure");

  *status = (int) vmctl_json_int (end->body, "status");
  return failure == NULL || vmctl_fail (error, FAILED, "%s", failure);
}

static VmctlLink *
open_command (VmctlStore *store, JsonObject *record, JsonObject *message,
              const VmctlRequest *request, int fd, GCancellable *cancellable, GError **error)
{
  g_autoptr (VmctlLink) link = vmctl_link_connect (store, record, error);

  return link != NULL && vmctl_link_open (link, message, request, fd, error)
                 && vmctl_link_await_start (link, cancellable, error)
             ? g_steal_pointer (&link)
             : NULL;
}

VmctlLink *
vmctl_link_exec (VmctlStore *store, JsonObject *record, const VmctlRequest *request,
                 gboolean as_root, GCancellable *cancellable, GError **error)
{
  g_autoptr (VmctlSettings) settings = vmctl_plan_exec (request, error);

  if (settings == NULL)
    return NULL;

  g_autoptr (JsonObject) message = vmctl_json_new ("op", "exec");
  g_auto (GStrv) env = vmctl_settings_list (settings, "env");

  vmctl_json_set_strv (message, "command", (const char *const *) request->command);
  vmctl_json_set_strv (message, "env", (const char *const *) env);
  json_object_set_boolean_member (message, "root", as_root);
  return open_command (store, record, message, request, -1, cancellable, error);
}

VmctlLink *
vmctl_link_run (VmctlStore *store, JsonObject *record, JsonObject *message,
                const VmctlRequest *request, GCancellable *cancellable, GError **error)
{
  return open_command (store, record, message, request, -1, cancellable, error);
}

VmctlLink *
vmctl_link_attach (VmctlStore *store, JsonObject *record, guint rows, guint columns,
                   GCancellable *cancellable, GError **error)
{
  g_autoptr (JsonObject) message = vmctl_json_new ("op", "attach");

  return open_command (
      store, record, message,
      &(VmctlRequest){ .terminal = TRUE, .merge_stderr = TRUE, .rows = rows, .columns = columns },
      -1, cancellable, error);
}

VmctlLink *
vmctl_link_ask (VmctlStore *store, JsonObject *record, JsonObject *request, int fd,
                GCancellable *cancellable, GError **error)
{
  return open_command (store, record, request, NULL, fd, cancellable, error);
}

gboolean
vmctl_link_stop_session (VmctlStore *store, JsonObject *record, GCancellable *cancellable,
                         GError **error)
{
  g_autoptr (VmctlLink) link = vmctl_link_connect (store, record, NULL);
  g_autofree char *dir = vmctl_session_dir (store, vmctl_json_string (record, "id"));
  g_autofree char *path = vmctl_path (dir, VMCTL_LOCK_NAME);

  if (link != NULL)
    {
      /* It may have been suspended, or be stuck. */
      pidfd_send_signal (link->supervisor, SIGCONT, NULL, 0);
      vmctl_link_stop (link);
      if (!vmctl_wait_readable (link->supervisor,
                                vmctl_deadline (link->supervisor >= 0 ? STOP_SECONDS : 0),
                                cancellable, NULL)
          && !g_cancellable_is_cancelled (cancellable))
        pidfd_send_signal (link->supervisor, SIGKILL, NULL, 0);

      g_autoptr (VmctlMessage) end = vmctl_message_receive (link->socket, 0, NULL, NULL);

      vmctl_trace_move (link->trace, end != NULL ? vmctl_json_array (end->body, "trace") : NULL);
      report_stop (link);
    }

  /* It may have been ending already, and past answering. */
  vmctl_autofd int lock = vmctl_lock_patiently (path, VMCTL_LOCK_SHARED, &store->progress,
                                                "ending the session", cancellable, error);

  return lock >= 0;
}
