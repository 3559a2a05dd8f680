/* The inspected hosts. A wildcard stands for any number of them, so each is made when it is used.
 */
#include "net/injector/injector.h"

Route *
route_get (Injector *injector, const char *host, guint16 port)
{
  g_autofree char *key = vmctl_host_with_port (host, port);
  Route *route = g_hash_table_lookup (injector->routes, key);

  if (route != NULL)
    return route_ref (route);
  route = g_rc_box_new (Route);
  *route = (Route){ injector, g_strdup (host), port, .secrets = vmctl_list_new (&vmctl_secret_type),
                    .upstreams = g_ptr_array_new () };
  g_hash_table_insert (injector->routes, g_steal_pointer (&key), route);
  return route;
}

Route *
route_ref (Route *route)
{
  return g_rc_box_acquire (route);
}

static void
clear_route (gpointer data)
{
  Route *route = data;
  g_autofree char *key = vmctl_host_with_port (route->host, route->port);

  g_hash_table_remove (route->injector->routes, key);
  g_clear_pointer (&route->identity, gnutls_certificate_free_credentials);
  g_ptr_array_unref (route->secrets);
  g_ptr_array_unref (route->upstreams);
  g_free (route->dial_failure);
  g_free (route->host);
}

void
route_unref (Route *route)
{
  g_rc_box_release_full (route, clear_route);
}

void
route_log (const Route *route, VmctlEvent *event)
{
  event->host = route->host;
  event->port = route->port;
  vmctl_report_event (event, NULL);
}
