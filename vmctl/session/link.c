/* A client's connection to a supervisor. */
#include "session/link.h"

#include "base/error.h"
#include "base/fd.h"
#include "base/files.h"
#include "base/lock.h"
#include "history/record.h"
#include "ipc/message.h"
#include "session/scope.h"
#include "session/trace.h"

#include <signal.h>
#include <sys/pidfd.h>
#include <sys/socket.h>

#define EXIT_SECONDS 60
/* Longer than all the waits at a session's end together. */
#define STOP_SECONDS 180

VmctlLink *
vmctl_link_new (int socket)
{
  return g_memdup2 (
      &(VmctlLink){ socket, -1, NULL, { -1, -1, -1 }, .trace = vmctl_list_new (&vmctl_mark_type) },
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
  g_ptr_array_unref (link->trace);
  g_free (link->session);
  g_free (link);
}

VmctlLink *
vmctl_link_spawn (VmctlPrepare prepare, GCancellable *cancellable, GError **error)
{
  g_autoptr (VmctlLink) link = vmctl_link_new (-1);
  int theirs = -1;

  if (!vmctl_socket_pair (SOCK_SEQPACKET, &link->socket, &theirs, error)
      || (link->child = vmctl_spawn_helper ("vmctl-supervisor", theirs, NULL, error)) == NULL)
    return NULL;

  const char *pid = g_subprocess_get_identifier (link->child);

  if (pid != NULL)
    link->supervisor = pidfd_open ((pid_t) g_ascii_strtoll (pid, NULL, 10), 0);

  /* Before the supervisor starts anything. Where there can be no scope, `vmctl doctor` says so. */
  prepare.scope = pid != NULL && vmctl_scope_enter (pid, prepare.memory, cancellable, NULL);
  if (!vmctl_send (link->socket, &vmctl_prepare_type, &prepare, NULL, 0, error))
    return NULL;
  return g_steal_pointer (&link);
}

VmctlLink *
vmctl_link_connect (VmctlStore *store, const VmctlRecord *record, GError **error)
{
  int socket = record->state == VMCTL_SESSION_RUNNING
                   ? vmctl_message_connect (record->dir, VMCTL_SESSION_SOCKET, NULL)
                   : -1;
  struct ucred peer = { 0 };

  if (socket < 0)
    return vmctl_fail_null (
        error, NOT_CONNECTED,
        "session %s is not running\nStart one that stays, with `vmctl session start --detach`.",
        record->start.settings.name);

  VmctlLink *link = vmctl_link_new (socket);

  link->session = g_strdup (record->start.id);
  link->progress = store->progress;
  if (getsockopt (socket, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){ sizeof peer }) == 0)
    link->supervisor = pidfd_open (peer.pid, 0);
  return link;
}

gboolean
vmctl_link_send_with_pipes (VmctlLink *link, const VmctlOrder *order, const VmctlRequest *request,
                            GError **error)
{
  VmctlOrder whole = *order;
  int theirs[3] = { -1, -1, -1 };
  guint count = request->merge_stderr ? 2 : 3;
  gboolean sent = TRUE;

  whole.terminal = request->terminal;
  whole.rows = request->rows;
  whole.columns = request->columns;
  for (guint i = 0; sent && i < count; i++)
    sent = i == STDIN_FILENO ? vmctl_pipe (&theirs[i], &link->streams[i], error)
                             : vmctl_pipe (&link->streams[i], &theirs[i], error);
  sent = sent && vmctl_send (link->socket, &vmctl_order_type, &whole, theirs, count, error);
  for (guint i = 0; i < count; i++)
    vmctl_close (&theirs[i]);
  return sent;
}

static VmctlAnswer *
receive (VmctlLink *link, gint64 deadline, GCancellable *cancellable, GError **error)
{
  g_autoptr (GError) failure = NULL;
  VmctlAnswer *answer =
      vmctl_receive_value (link->socket, &vmctl_answer_type, deadline, cancellable, &failure);

  if (vmctl_error_is (failure, CONNECTION_CLOSED))
    return vmctl_fail_null (
        error, CONNECTION_CLOSED,
        "the session ended unexpectedly\n`vmctl session ls` shows what became of it.");
  if (answer == NULL)
    g_propagate_error (error, g_steal_pointer (&failure));
  else
    g_ptr_array_extend_and_steal (link->trace, g_steal_pointer (&answer->trace));
  return answer;
}

gboolean
vmctl_link_await_start (VmctlLink *link, GCancellable *cancellable, GError **error)
{
  g_autoptr (VmctlAnswer) started = receive (link, VMCTL_NO_DEADLINE, cancellable, error);

  if (started == NULL)
    return FALSE;
  if (link->session == NULL)
    link->session = g_strdup (started->id);
  link->has_raw_terminal = started->raw_terminal;
  return TRUE;
}

gboolean
vmctl_link_send (VmctlLink *link, const VmctlOrder *order, GError **error)
{
  return vmctl_send (link->socket, &vmctl_order_type, order, NULL, 0, error);
}

void
vmctl_link_signal (VmctlLink *link, int number)
{
  vmctl_link_send (link, &(VmctlOrder){ VMCTL_ORDER_SIGNAL, .signal = number }, NULL);
}

void
vmctl_link_resize (VmctlLink *link, guint rows, guint columns)
{
  vmctl_link_send (link, &(VmctlOrder){ VMCTL_ORDER_RESIZE, .rows = rows, .columns = columns },
                   NULL);
}

void
vmctl_link_stop (VmctlLink *link)
{
  vmctl_link_send (link, &(VmctlOrder){ VMCTL_ORDER_STOP }, NULL);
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
  g_autoptr (VmctlAnswer) end = receive (link, VMCTL_NO_DEADLINE, cancellable, error);

  if (end == NULL)
    return FALSE;
  if (end->session_ended && !link->is_warm)
    vmctl_link_await_exit (link);
  report_stop (link);
  *status = end->status;
  return end->failure == NULL || vmctl_fail (error, FAILED, "%s", end->failure);
}

VmctlLink *
vmctl_link_run (VmctlStore *store, const VmctlRecord *record, const VmctlOrder *order,
                const VmctlRequest *request, GCancellable *cancellable, GError **error)
{
  g_autoptr (VmctlLink) link = vmctl_link_connect (store, record, error);

  return link != NULL && vmctl_link_send_with_pipes (link, order, request, error)
                 && vmctl_link_await_start (link, cancellable, error)
             ? g_steal_pointer (&link)
             : NULL;
}

VmctlLink *
vmctl_link_exec (VmctlStore *store, const VmctlRecord *record, const VmctlRequest *request,
                 gboolean as_root, GCancellable *cancellable, GError **error)
{
  g_autoptr (VmctlSpec) spec = vmctl_request_resolve_exec (request, error);

  if (spec == NULL)
    return NULL;

  VmctlOrder order = { VMCTL_ORDER_EXEC, .command = (const char *const *) request->command,
                       .env = (const char *const *) spec->env, .root = as_root,
                       .in_vm = spec->in_vm };

  return vmctl_link_run (store, record, &order, request, cancellable, error);
}

VmctlLink *
vmctl_link_attach (VmctlStore *store, const VmctlRecord *record, guint rows, guint columns,
                   GCancellable *cancellable, GError **error)
{
  VmctlRequest request = {
    .terminal = TRUE, .merge_stderr = TRUE, .rows = rows, .columns = columns
  };

  return vmctl_link_run (store, record, &(VmctlOrder){ VMCTL_ORDER_ATTACH }, &request, cancellable,
                         error);
}

VmctlLink *
vmctl_link_ask (VmctlStore *store, const VmctlRecord *record, const VmctlOrder *order, int fd,
                GCancellable *cancellable, GError **error)
{
  g_autoptr (VmctlLink) link = vmctl_link_connect (store, record, error);

  return link != NULL && vmctl_send (link->socket, &vmctl_order_type, order, &fd, fd >= 0, error)
                 && vmctl_link_await_start (link, cancellable, error)
             ? g_steal_pointer (&link)
             : NULL;
}

gboolean
vmctl_link_sync (VmctlStore *store, const VmctlRecord *record, gint64 deadline)
{
  g_autoptr (VmctlLink) link = vmctl_link_connect (store, record, NULL);
  g_autoptr (VmctlAnswer) answer =
      link != NULL && vmctl_link_send (link, &(VmctlOrder){ VMCTL_ORDER_SYNC }, NULL)
          ? receive (link, deadline, NULL, NULL)
          : NULL;

  return answer != NULL;
}

gboolean
vmctl_link_stop_session (VmctlStore *store, const VmctlRecord *record, GCancellable *cancellable,
                         GError **error)
{
  g_autoptr (VmctlLink) link = vmctl_link_connect (store, record, NULL);
  g_autofree char *path = vmctl_path (record->dir, VMCTL_LOCK_NAME);

  if (link != NULL)
    {
      /* The supervisor may have been suspended, or be stuck. */
      pidfd_send_signal (link->supervisor, SIGCONT, NULL, 0);
      vmctl_link_stop (link);
      if (!vmctl_wait_readable (link->supervisor,
                                vmctl_deadline (link->supervisor >= 0 ? STOP_SECONDS : 0),
                                cancellable, NULL)
          && !g_cancellable_is_cancelled (cancellable))
        pidfd_send_signal (link->supervisor, SIGKILL, NULL, 0);
      /* The last answer brings the trace. */
      vmctl_answer_free (receive (link, 0, NULL, NULL));
      report_stop (link);
    }

  /* The session may have been ending already, and past answering. */
  vmctl_autofd int lock = vmctl_lock_patiently (path, VMCTL_LOCK_SHARED, &store->progress,
                                                "ending the session", cancellable, error);

  return lock >= 0;
}
