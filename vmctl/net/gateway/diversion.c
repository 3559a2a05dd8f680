/* Connections to a watched host go by way of the injector, which makes its own through here. */
#include "base/json.h"
#include "ipc/message.h"
#include "net/gateway/outside.h"

#include <glib-unix.h>

static gboolean
on_dial (int fd, GIOCondition condition, gpointer outside)
{
  g_autoptr (VmctlMessage) request = vmctl_message_receive (fd, 0, NULL, NULL);

  /* Without it those hosts are lost, and the session should end with a reason. */
  if (request == NULL)
    {
      g_printerr ("the key injector has stopped\n");
      exit (1);
    }

  const char *host = vmctl_json_string (request->body, "host");
  guint16 port = (guint16) vmctl_json_int (request->body, "port");

  if (host != NULL && request->n_fds == 1 && diversion_applies (outside, host, port))
    connections_open_injected (outside, host, port, vmctl_message_steal_fd (request, 0));
  return G_SOURCE_CONTINUE;
}

void
diversion_open (Outside *outside, int socket)
{
  outside->injector = socket;
  g_unix_fd_add (socket, G_IO_IN, on_dial, outside);
}

void
diversion_add (Outside *outside, JsonArray *destinations)
{
  for (guint i = 0; destinations != NULL && i < json_array_get_length (destinations); i++)
    {
      JsonObject *destination = json_array_get_object_element (destinations, i);

      g_hash_table_add (outside->diverted,
                        vmctl_host_with_port (vmctl_json_string (destination, "host"),
                                              (guint16) vmctl_json_int (destination, "port")));
    }
}

gboolean
diversion_applies (const Outside *outside, const char *host, guint16 port)
{
  g_autofree char *key = vmctl_host_with_port (host, port);

  return g_hash_table_contains (outside->diverted, key);
}

gboolean
diversion_hand_over (const Outside *outside, const char *host, guint16 port, int stream)
{
  g_autoptr (JsonObject) destination = vmctl_json_new ("host", host);

  json_object_set_int_member (destination, "port", port);
  return vmctl_message_send (outside->injector, destination, &stream, 1, NULL);
}
