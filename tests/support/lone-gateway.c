/* A session's network with no VM: the real gateway in its real jails. It prints lines of JSON: each
 * event, what the guest would be given, and an answer to each line of input. That line is "allow
 * RULE", "deny RULE", or empty; the answer has the facts by which drift is found.
 *
 * usage: lone-gateway CARD-DESCRIPTOR [OPTION=VALUE...] */
#include "base/program.h"
#include "base/text.h"
#include "ipc/trust.h"
#include "net/compose.h"
#include "net/gateway.h"
#include "net/mandate.h"
#include "net/secret.h"
#include "session/credentials.h"
#include "session/login.h"

#include <fcntl.h>
#include <glib-unix.h>
#include <stdio.h>

typedef struct
{
  VmctlStore *store;
  VmctlGateway *gateway;
  GPtrArray *jails;
  gboolean is_over;
} Lone;

/* Takes @object. */
static void
print_line (const char *kind, JsonObject *object)
{
  g_autoptr (JsonObject) line = json_object_new ();

  json_object_set_object_member (line, kind, object);

  g_autofree char *text = vmctl_json_print (line, VMCTL_JSON_LINE);

  puts (text);
  fflush (stdout);
}

static void
print_event (const VmctlEvent *event, gpointer unused)
{
  print_line ("event", vmctl_event_to_json (event));
}

static void
add_member (gpointer name, gpointer fact, gpointer object)
{
  json_object_set_string_member (object, name, fact);
}

static void
print_facts (const Lone *lone)
{
  g_autoptr (GHashTable) facts = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  JsonObject *object = json_object_new ();

  for (guint i = 0; i < lone->jails->len; i++)
    vmctl_jail_describe (lone->jails->pdata[i], facts);
  vmctl_gateway_describe (lone->gateway, facts);
  g_hash_table_foreach (facts, add_member, object);
  print_line ("facts", object);
}

static gboolean
apply (const Lone *lone, VmctlNetwork *network, GError **error)
{
  if (!vmctl_network_settle_secrets (network, &lone->store->progress, error))
    return FALSE;
  print_line ("guest", vmctl_network_to_json (
                           &(VmctlNetwork){ .files = network->files, .env = network->env }));
  return vmctl_gateway_apply (lone->gateway, network, -1, error);
}

static gboolean
amend (const Lone *lone, const char *line, GError **error)
{
  g_autoptr (VmctlNetwork) network = vmctl_network_new ();

  network->gateway.amend = TRUE;
  return vmctl_network_add_rule (network, lone->store, NULL, line + strcspn (line, " ") + 1,
                                 g_str_has_prefix (line, "deny "), "test", error)
         && vmctl_network_obey_mandate (network, NULL, FALSE, error)
         && apply (lone, network, error);
}

static gboolean
on_line (int fd, GIOCondition condition, gpointer data)
{
  Lone *lone = data;
  g_autoptr (GError) error = NULL;
  char line[4096];

  lone->is_over = fgets (line, sizeof line, stdin) == NULL
                  || (*g_strchomp (line) != '\0' && !amend (lone, line, &error));
  if (error != NULL)
    g_printerr ("%s\n", error->message);
  /* An empty change brings in the events that are still on their way. */
  if (!lone->is_over && vmctl_gateway_apply (lone->gateway, NULL, -1, NULL))
    print_facts (lone);
  return !lone->is_over;
}

/* In the order of a session's start. */
static VmctlNetwork *
compose (VmctlStore *store, VmctlDefinition *agent, GError **error)
{
  g_autoptr (GPtrArray) secrets = vmctl_credentials_gather (store, agent, NULL, error);
  VmctlNetwork *network =
      secrets != NULL
          ? vmctl_network_from_settings (store, NULL, agent->settings, &agent->spec, FALSE, error)
          : NULL;

  if (network == NULL)
    return NULL;
  vmctl_credentials_apply (secrets, network);
  vmctl_session_login_add_network (&(VmctlSessionLogin){ store, agent }, network);
  /* In a VM, vmctl-guest sets these. */
  for (const char *const *variable = VMCTL_ARGV (VMCTL_GUEST_TRUST_VARIABLES); *variable != NULL;
       variable++)
    vmctl_strv_add (&network->env, *variable);
  for (GStrv variable = agent->spec.env; *variable != NULL; variable++)
    vmctl_strv_add (&network->env, *variable);
  network->session = g_strdup ("lone");
  return network;
}

static gboolean
serve (int card, GPtrArray *options, GError **error)
{
  g_autoptr (GPtrArray) jails = g_ptr_array_new_with_free_func ((GDestroyNotify) vmctl_jail_free);
  g_autoptr (VmctlStore) store = vmctl_store_new (NULL);
  g_autoptr (VmctlDefinition) agent =
      vmctl_request_gather (store, &(VmctlRequest){ .options = options }, error);
  g_autoptr (VmctlNetwork) network = agent != NULL ? compose (store, agent, error) : NULL;

  fcntl (card, F_SETFD, FD_CLOEXEC);

  Lone lone = { store, network != NULL ? vmctl_gateway_start (card, jails, NULL, error) : NULL,
                jails };

  if (lone.gateway == NULL)
    return FALSE;
  vmctl_gateway_set_log (lone.gateway, print_event, NULL);

  gboolean is_ready = apply (&lone, network, error);

  g_unix_fd_add (STDIN_FILENO, G_IO_IN, on_line, &lone);
  while (is_ready && !lone.is_over)
    g_main_context_iteration (NULL, TRUE);
  vmctl_gateway_free (lone.gateway);
  return is_ready;
}

int
main (int argc, char **argv)
{
  g_autoptr (GPtrArray) options = g_ptr_array_new ();
  g_autoptr (GError) error = NULL;

  for (int i = 2; i < argc && strchr (argv[i], '=') != NULL; i++)
    {
      g_ptr_array_add (options, strsep (&argv[i], "="));
      g_ptr_array_add (options, argv[i]);
    }
  if (argc > 1 && serve ((int) g_ascii_strtoll (argv[1], NULL, 10), options, &error))
    return 0;
  g_printerr ("%s\n", error != NULL ? error->message : "a descriptor is missing");
  return 1;
}
