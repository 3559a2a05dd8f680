/* The loop that carries lines between the editor, the proxy and the VMs. */
#include "acp/serve.h"

#include "acp/lines.h"
#include "acp/vm.h"
#include "base/error.h"
#include "base/fd.h"

#include <sys/eventfd.h>

/* Agents wait while the editor has this much left to read. */
#define MAX_BACKLOG (1 << 20)
#define FLUSH_SECONDS 2

enum
{
  AT_INPUT,
  AT_OUTPUT,
  AT_WAKE,
  AT_CANCEL,
  OWN_FDS,
};

typedef struct
{
  VmctlStore *store;
  const VmctlRequest *request;
  int input;  /* -1 once the server is closing. */
  int output; /* -1 once nothing more is written. */
  int wake;
  int cancel;
  VmctlAcpProxy *proxy;
  VmctlAcpReader reader;
  VmctlAcpWriter writer;
  GPtrArray *vms;
  JsonArray *sessions;
  gint64 flush_deadline; /* For the editor to read on, once the server is closing. */
} Server;

static void
to_editor (const char *line, gpointer data)
{
  Server *server = data;

  if (server->output >= 0)
    vmctl_acp_writer_add (&server->writer, line);
}

static gpointer
start (VmctlAcpAgent *agent, const char *folder, gpointer data)
{
  Server *server = data;
  VmctlAcpVm *vm = vmctl_acp_vm_new (server->store, server->request, folder, agent, server->wake);

  g_ptr_array_add (server->vms, vm);
  return vm;
}

static void
on_line (gpointer proxy, const char *line, gsize size)
{
  vmctl_acp_proxy_read (proxy, line, size);
}

static void
begin_closing (Server *server)
{
  if (server->input < 0)
    return;
  server->input = server->cancel = -1;
  server->flush_deadline = vmctl_deadline (FLUSH_SECONDS);
  VMCTL_FOREACH (VmctlAcpVm, vm, server->vms)
    vmctl_acp_vm_stop (vm, "the editor has closed the connection");
}

static void
serve_editor (Server *server, const struct pollfd *fds)
{
  eventfd_t count = 0;

  if (fds[AT_WAKE].revents != 0)
    eventfd_read (server->wake, &count);
  if (fds[AT_CANCEL].revents != 0
      || (fds[AT_INPUT].revents != 0
          && !vmctl_acp_reader_read (&server->reader, server->input, on_line, server->proxy)))
    begin_closing (server);
  if (server->writer.waiting > 0
      && (!vmctl_acp_writer_write (&server->writer, server->output)
          || (server->writer.waiting > 0 && g_get_monotonic_time () >= server->flush_deadline)))
    {
      server->output = -1;
      vmctl_acp_writer_clear (&server->writer);
      begin_closing (server);
    }
}

static void
iterate (Server *server)
{
  gsize count = server->vms->len;
  gboolean must_write = server->writer.waiting > 0;
  g_autofree struct pollfd *fds = g_new0 (struct pollfd, OWN_FDS + count * VMCTL_ACP_VM_FDS);
  gint64 deadline = must_write ? server->flush_deadline : VMCTL_NO_DEADLINE;

  fds[AT_INPUT] = (struct pollfd){ server->input, POLLIN };
  fds[AT_OUTPUT] = (struct pollfd){ must_write ? server->output : -1, POLLOUT };
  fds[AT_WAKE] = (struct pollfd){ server->wake, POLLIN };
  fds[AT_CANCEL] = (struct pollfd){ server->cancel, POLLIN };
  for (gsize i = 0; i < count; i++)
    {
      gint64 own =
          vmctl_acp_vm_prepare (server->vms->pdata[i], fds + OWN_FDS + i * VMCTL_ACP_VM_FDS,
                                server->writer.waiting < MAX_BACKLOG);

      deadline = MIN (deadline, own);
    }

  gint64 milliseconds = (deadline - g_get_monotonic_time ()) / 1000 + 1;

  poll (fds, OWN_FDS + count * VMCTL_ACP_VM_FDS, (int) CLAMP (milliseconds, 0, G_MAXINT));
  for (gsize i = count; i-- > 0;)
    if (!vmctl_acp_vm_serve (server->vms->pdata[i], fds + OWN_FDS + i * VMCTL_ACP_VM_FDS))
      {
        g_autofree char *session =
            vmctl_acp_vm_finish (g_ptr_array_remove_index (server->vms, (guint) i));

        if (session != NULL)
          json_array_add_string_element (server->sessions, session);
      }
  serve_editor (server, fds);
}

static void
to_agent (gpointer vm, const char *line)
{
  vmctl_acp_vm_send (vm, line);
}

static void
stop (gpointer vm, const char *reason)
{
  vmctl_acp_vm_stop (vm, reason);
}

static char *
get_news (gpointer vm)
{
  return vmctl_acp_vm_get_news (vm);
}

JsonArray *
vmctl_acp_serve (VmctlStore *store, const VmctlRequest *request, int input, int output,
                 GCancellable *cancellable, GError **error)
{
  vmctl_autofd int wake = eventfd (0, EFD_CLOEXEC | EFD_NONBLOCK);

  if (wake < 0)
    return vmctl_fail_errno_null (error, "can't serve the editor");
  if (!vmctl_acp_check_request (store, request, error))
    return NULL;

  g_autoptr (GPtrArray) vms = g_ptr_array_new ();
  Server server = { store,
                    request,
                    input,
                    output,
                    wake,
                    g_cancellable_get_fd (cancellable),
                    .vms = vms,
                    .sessions = json_array_new (),
                    .flush_deadline = VMCTL_NO_DEADLINE };
  g_autoptr (VmctlAcpProxy) proxy = vmctl_acp_proxy_new (
      &(VmctlAcpHooks){ to_editor, start, to_agent, stop, get_news, &server, store->progress },
      request->agent, vmctl_request_find_option (request, "project"));

  server.proxy = proxy;
  while (server.input >= 0 || vms->len > 0 || server.writer.waiting > 0)
    iterate (&server);
  g_cancellable_release_fd (cancellable);
  vmctl_acp_reader_clear (&server.reader);
  return server.sessions;
}
