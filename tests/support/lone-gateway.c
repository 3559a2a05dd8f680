/* A gateway with no VM, in its real jails. For each line of input it prints the facts by which
 * drift is found, as one line of JSON.
 *
 * usage: lone-gateway CARD-DESCRIPTOR [ALLOWED-RULE...] */
#include "net/compose.h"
#include "net/gateway.h"
#include "net/host-settings.h"

#include <fcntl.h>
#include <stdio.h>

static void
add_member (gpointer name, gpointer fact, gpointer object)
{
  json_object_set_string_member (object, name, fact);
}

static void
print_facts (VmctlGateway *gateway, GPtrArray *jails)
{
  g_autoptr (GHashTable) facts = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  g_autoptr (JsonObject) object = json_object_new ();

  for (guint i = 0; i < jails->len; i++)
    vmctl_jail_describe (jails->pdata[i], facts);
  vmctl_gateway_describe (gateway, facts);
  g_hash_table_foreach (facts, add_member, object);

  g_autofree char *line = vmctl_json_print (object, VMCTL_JSON_LINE);

  g_print ("%s\n", line);
}

static gboolean
serve (int card, char **rules, GError **error)
{
  g_autoptr (GPtrArray) jails = g_ptr_array_new_with_free_func ((GDestroyNotify) vmctl_jail_free);
  g_autoptr (VmctlNetwork) network = vmctl_network_new ();
  g_auto (GStrv) env = g_get_environ ();

  network->gateway.proxies = vmctl_host_proxies (env, error);
  if (network->gateway.proxies == NULL)
    return FALSE;
  for (; *rules != NULL; rules++)
    if (!vmctl_network_add_rule (network, NULL, NULL, *rules, FALSE, "test", error))
      return FALSE;
  fcntl (card, F_SETFD, FD_CLOEXEC);

  VmctlGateway *gateway = vmctl_gateway_start (card, jails, NULL, error);
  gboolean is_ready = gateway != NULL && vmctl_gateway_apply (gateway, network, -1, error);
  char line[16];

  while (is_ready && fgets (line, sizeof line, stdin) != NULL)
    print_facts (gateway, jails);
  g_clear_pointer (&gateway, vmctl_gateway_free);
  return is_ready;
}

int
main (int argc, char **argv)
{
  g_autoptr (GError) error = NULL;

  if (argc > 1 && serve ((int) g_ascii_strtoll (argv[1], NULL, 10), argv + 2, &error))
    return 0;
  g_printerr ("%s\n", error != NULL ? error->message : "a descriptor is missing");
  return 1;
}
