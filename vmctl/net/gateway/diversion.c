/* Connections to an inspected host go by way of the injector, which makes its own through here. */
#include "ipc/message.h"
#include "net/gateway/outside.h"

#include <glib-unix.h>

static gboolean
on_dial (int fd, GIOCondition condition, gpointer data)
{
  Outside *outside = data;
  g_autoptr (VmctlMessage) request = vmctl_receive (fd, &vmctl_destination_type, 0, NULL, NULL);

  /* Without the injector the inspected hosts are lost, and the session should end with a reason. */
  if (request == NULL)
    {
      g_printerr ("the key injector has stopped\n");
      exit (1);
    }

  const VmctlDestination *to = request->value;

  if (request->n_fds == 1)
    connections_open (outside, G_MAXUINT32 + ++outside->injected, to->host, to->port,
                      vmctl_message_steal_fd (request, 0));
  return G_SOURCE_CONTINUE;
}

void
diversion_open (Outside *outside, int socket)
{
  outside->injector = socket;
  g_unix_fd_add (socket, G_IO_IN, on_dial, outside);
}

gboolean
diversion_applies (const Outside *outside, const char *host, guint16 port)
{
  g_autofree char *key = vmctl_host_with_port (host, port);

  return g_hash_table_contains (outside->diverted, key)
         || vmctl_policy_decide (outside->policy, host, port).is_inspected;
}
