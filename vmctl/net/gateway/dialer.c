/* Reaches hosts as the host itself would. */
#include "net/gateway/dialer.h"

#include "base/fd.h"
#include "net/lookup-files.h"
#include "net/rule.h"

#define DEFAULT_PROXY_PORT 1080
#define CONNECT_SECONDS 60
#define NEXT_ADDRESS_MS 250
#define OPTIONAL_LOOKUP_MS 2000
#define CACHE_SECONDS 10
#define MAX_CACHED 1024

struct Dialer
{
  char *http_proxy;
  char *https_proxy;
  GProxyResolver *exceptions;
  GHashTable *cache;
  VmctlLookupCopies lookup_files;
};

typedef struct
{
  GList *addresses;
  gint64 expires;
} Cached;

static void
return_addresses (GTask *task, GList *addresses)
{
  g_task_return_pointer (task, addresses, (GDestroyNotify) g_resolver_free_addresses);
}

static GList *
copy_addresses (GList *list)
{
  return g_list_copy_deep (list, (GCopyFunc) (void (*) (void)) g_object_ref, NULL);
}

static void
free_cached (gpointer data)
{
  g_resolver_free_addresses (((Cached *) data)->addresses);
  g_free (data);
}

Dialer *
dialer_new (int lookup_socket)
{
  Dialer *dialer = g_new0 (Dialer, 1);

  dialer->lookup_files.socket = lookup_socket;
  dialer->cache = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, free_cached);
  return dialer;
}

void
dialer_set_proxies (Dialer *dialer, const VmctlProxies *proxies)
{
  dialer->http_proxy = g_strdup (proxies->http);
  dialer->https_proxy = g_strdup (proxies->https);
  dialer->exceptions = g_simple_proxy_resolver_new ("http://proxy", proxies->exceptions);
}

const char *
dialer_find_proxy (Dialer *dialer, const char *host, guint16 port)
{
  const char *proxy = port == VMCTL_HTTP_PORT ? dialer->http_proxy : dialer->https_proxy;
  VmctlAddress address;

  if (proxy == NULL || g_str_equal (host, VMCTL_HOST_LOOPBACK)
      || (vmctl_address_parse (host, &address) && vmctl_address_is_loopback (&address)))
    return NULL;

  g_autofree char *authority = vmctl_host_with_port (host, port);
  g_autofree char *url = g_strconcat ("tcp://", authority, NULL);
  g_auto (GStrv) ways = g_proxy_resolver_lookup (dialer->exceptions, url, NULL, NULL);

  return ways != NULL && g_strcmp0 (ways[0], "direct://") == 0 ? NULL : proxy;
}

char *
dialer_proxy_headers (const char *proxy)
{
  g_autoptr (GUri) uri = g_uri_parse (proxy, G_URI_FLAGS_HAS_PASSWORD, NULL);

  if (uri == NULL || !g_str_equal (g_uri_get_scheme (uri), "http"))
    return NULL;
  if (g_uri_get_user (uri) == NULL)
    return g_strdup ("");

  g_autofree char *login = g_strconcat (g_uri_get_user (uri), ":", g_uri_get_password (uri), NULL);
  g_autofree char *encoded = g_base64_encode ((const guchar *) login, strlen (login));

  return g_strdup_printf ("Proxy-Authorization: Basic %s\r\n", encoded);
}

void
dialer_refresh_lookup_files (Dialer *dialer)
{
  vmctl_lookup_copies_refresh (&dialer->lookup_files);
}

typedef struct
{
  Dialer *dialer;
  char *host;
  GTask *task; /* NULL once the result has been returned. */
  guint timer;
} Lookup;

/* Takes @addresses. An empty result is cached only for an optional lookup that was slow. */
static void
finish_lookup (Lookup *lookup, GList *addresses, gboolean remember)
{
  g_autoptr (GTask) task = g_steal_pointer (&lookup->task);

  if (g_hash_table_size (lookup->dialer->cache) >= MAX_CACHED)
    g_hash_table_remove_all (lookup->dialer->cache);
  if (remember)
    g_hash_table_insert (
        lookup->dialer->cache, g_strdup (lookup->host),
        g_memdup2 (&(Cached){ copy_addresses (addresses), vmctl_deadline (CACHE_SECONDS) },
                   sizeof (Cached)));
  if (task != NULL)
    return_addresses (task, addresses);
  else
    g_resolver_free_addresses (addresses);
}

static void
on_lookup_slow (gpointer data)
{
  Lookup *lookup = data;

  lookup->timer = 0;
  finish_lookup (lookup, NULL, TRUE);
}

/* A VPN that makes up an IPv4 address for every name may make up a private IPv6 one too. Both lead
 * to the same place, and without the second, one rule for the VPN's IPv4 pool is enough. */
static GList *
drop_vpn_twins (GList *addresses)
{
  gboolean is_made_up = FALSE;

  for (const GList *link = addresses; link != NULL; link = link->next)
    {
      VmctlAddress address = vmctl_address_from_inet (link->data);

      is_made_up |= vmctl_address_is_in_vpn_pool (&address);
    }
  for (GList *link = addresses, *next = NULL; is_made_up && link != NULL; link = next)
    {
      VmctlAddress address = vmctl_address_from_inet (link->data);

      next = link->next;
      if (vmctl_address_is_ipv4 (&address) || vmctl_address_is_public (&address))
        continue;
      g_object_unref (link->data);
      addresses = g_list_delete_link (addresses, link);
    }
  return addresses;
}

static void
on_resolved (GObject *resolver, GAsyncResult *result, gpointer data)
{
  g_autofree Lookup *lookup = data;
  GList *addresses =
      drop_vpn_twins (g_resolver_lookup_by_name_finish (G_RESOLVER (resolver), result, NULL));

  g_clear_handle_id (&lookup->timer, g_source_remove);
  finish_lookup (lookup, addresses, addresses != NULL);
  g_free (lookup->host);
}

void
dialer_resolve (Dialer *dialer, const char *host, gboolean is_optional, GCancellable *cancellable,
                GAsyncReadyCallback done, gpointer data)
{
  g_autoptr (GTask) task = g_task_new (NULL, cancellable, done, data);
  g_autoptr (GResolver) resolver = g_resolver_get_default ();
  const Cached *cached = g_hash_table_lookup (dialer->cache, host);

  if (g_str_equal (host, VMCTL_HOST_LOOPBACK))
    return_addresses (
        task,
        g_list_append (g_list_append (NULL, g_inet_address_new_loopback (G_SOCKET_FAMILY_IPV4)),
                       g_inet_address_new_loopback (G_SOCKET_FAMILY_IPV6)));
  else if (cached != NULL && cached->expires > g_get_monotonic_time ())
    return_addresses (task, copy_addresses (cached->addresses));
  else
    {
      Lookup *lookup = g_memdup2 (&(Lookup){ dialer, g_strdup (host), g_steal_pointer (&task) },
                                  sizeof (Lookup));

      vmctl_lookup_copies_refresh (&dialer->lookup_files);
      lookup->timer =
          is_optional ? g_timeout_add_once (OPTIONAL_LOOKUP_MS, on_lookup_slow, lookup) : 0;
      g_resolver_lookup_by_name_async (resolver, host, cancellable, on_resolved, lookup);
    }
}

/* Attempts at the same connection, of which the first to succeed wins. */
typedef struct
{
  GTask *task; /* NULL once the result has been returned. */
  GSocketClient *client;
  GQueue targets;
  GCancellable *losers;
  guint running;
  guint timer;
} Race;

static void start_next (Race *race);

static void
on_attempt_slow (gpointer data)
{
  Race *race = data;

  race->timer = 0;
  start_next (race);
}

static void
on_attempt_done (GObject *client, GAsyncResult *result, gpointer data)
{
  Race *race = data;
  g_autoptr (GError) error = NULL;
  g_autoptr (GSocketConnection) connection =
      g_socket_client_connect_finish (race->client, result, &error);

  race->running--;
  if (race->task != NULL && connection == NULL && race->targets.length > 0)
    start_next (race);
  else if (race->task != NULL && (connection != NULL || race->running == 0))
    {
      g_autoptr (GTask) task = g_steal_pointer (&race->task);

      g_clear_handle_id (&race->timer, g_source_remove);
      g_cancellable_cancel (race->losers);
      if (connection != NULL)
        g_task_return_pointer (task, g_steal_pointer (&connection), g_object_unref);
      else
        g_task_return_error (task, g_steal_pointer (&error));
    }
  if (race->running == 0)
    {
      g_queue_clear_full (&race->targets, g_object_unref);
      g_object_unref (race->client);
      g_object_unref (race->losers);
      g_free (race);
    }
}

static void
start_next (Race *race)
{
  g_autoptr (GSocketConnectable) target = g_queue_pop_head (&race->targets);

  g_clear_handle_id (&race->timer, g_source_remove);
  race->running++;
  g_socket_client_connect_async (race->client, target, race->losers, on_attempt_done, race);
  if (race->targets.length > 0)
    race->timer = g_timeout_add_once (NEXT_ADDRESS_MS, on_attempt_slow, race);
}

static Race *
race_new (GCancellable *cancellable, GAsyncReadyCallback done, gpointer data)
{
  Race *race = g_new0 (Race, 1);

  race->task = g_task_new (NULL, cancellable, done, data);
  race->client = g_socket_client_new ();
  race->losers = g_cancellable_new ();
  g_socket_client_set_enable_proxy (race->client, FALSE);
  g_socket_client_set_timeout (race->client, CONNECT_SECONDS);
  return race;
}

void
dialer_connect (GList *addresses, guint16 port, GCancellable *cancellable, GAsyncReadyCallback done,
                gpointer data)
{
  Race *race = race_new (cancellable, done, data);

  for (; addresses != NULL; addresses = addresses->next)
    g_queue_push_tail (&race->targets, g_inet_socket_address_new (addresses->data, port));
  start_next (race);
}

void
dialer_connect_by_proxy (Dialer *dialer, const char *proxy, const char *host, guint16 port,
                         GCancellable *cancellable, GAsyncReadyCallback done, gpointer data)
{
  Race *race = race_new (cancellable, done, data);
  g_autoptr (GProxyResolver) resolver = g_simple_proxy_resolver_new (proxy, NULL);

  vmctl_lookup_copies_refresh (&dialer->lookup_files);
  g_socket_client_set_enable_proxy (race->client, host != NULL);
  g_socket_client_set_proxy_resolver (race->client, resolver);
  g_queue_push_tail (&race->targets,
                     host != NULL ? g_network_address_new (host, port)
                                  : g_network_address_parse_uri (proxy, DEFAULT_PROXY_PORT, NULL));
  start_next (race);
}
