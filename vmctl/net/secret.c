/* Secrets as a network has them. */
#include "net/secret.h"

#include "base/crypto.h"
#include "base/error.h"
#include "base/json.h"
#include "net/authority.h"
#include "net/network.h"
#include "net/rule.h"

#define MAX_NAME 128
#define MAX_VALUE 16384
#define STAND_IN_MARK "vmctl"
#define SHORTEST_STAND_IN 20
#define SPEC_ADVICE                                                                                \
  "Write NAME@HOST, and put the key in $NAME or store it with `vmctl secret set NAME`."

gboolean
vmctl_secret_check_name (const char *name, GError **error)
{
  gsize length = strspn (name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_");

  return (length > 0 && length <= MAX_NAME && name[length] == '\0' && !g_ascii_isdigit (*name))
         || vmctl_fail (error, INVALID_ARGUMENT,
                        "a secret's name is that of a variable, like EXAMPLE_API_KEY\nUse only "
                        "letters, digits and '_'. The key itself never goes on a command line.");
}

void
vmctl_secret_spec_free (VmctlSecretSpec *spec)
{
  g_free (spec->name);
  g_strfreev (spec->hosts);
  g_free (spec);
}

static gboolean
check_host (const char *text, GError **error)
{
  VmctlRule rule;

  if (!vmctl_rule_parse (text, &rule, error))
    return FALSE;
  if (!vmctl_rule_is_one_host (&rule))
    return vmctl_fail (error, INVALID_ARGUMENT,
                       "'%s' is more than one host\nName each host that may get the key, with "
                       "commas between them.",
                       text);
  return rule.port != VMCTL_HTTP_PORT || g_str_equal (rule.name, VMCTL_HOST_LOOPBACK)
         || vmctl_fail (
             error, INVALID_ARGUMENT,
             "a key is never sent over plain HTTP, as to '%s'\nUse the host's HTTPS port.", text);
}

VmctlSecretSpec *
vmctl_secret_spec_parse (const char *text, GError **error)
{
  g_autoptr (VmctlSecretSpec) spec = g_new0 (VmctlSecretSpec, 1);
  const char *at = strchr (text, '@');

  if (at == NULL || at[1] == '\0')
    return vmctl_fail_null (error, INVALID_ARGUMENT,
                            "a secret needs the hosts that may get it\n" SPEC_ADVICE);
  spec->optional = at > text && at[-1] == '?';
  spec->name = g_strndup (text, (gsize) (at - text - spec->optional));
  spec->hosts = g_strsplit (at + 1, ",", -1);
  if (!vmctl_secret_check_name (spec->name, error))
    return NULL;
  for (GStrv host = spec->hosts; *host != NULL; host++)
    if (!check_host (g_strstrip (*host), error))
      return NULL;
  return g_steal_pointer (&spec);
}

char *
vmctl_secret_clean_value (const char *value, GError **error)
{
  g_autofree char *clean = g_strstrip (g_strdup (value));

  if (*clean == '\0')
    return vmctl_fail_null (error, INVALID_DATA, "it is empty");
  if (strlen (clean) > MAX_VALUE)
    return vmctl_fail_null (error, INVALID_DATA,
                            "it is too long for an HTTP header\nCheck that it is the key alone.");
  for (const char *c = clean; *c != '\0'; c++)
    if (g_ascii_iscntrl (*c))
      return vmctl_fail_null (error, INVALID_DATA,
                              "it has several lines or a control character, which no HTTP header "
                              "can hold\nCheck that it is the key alone.");
  return g_steal_pointer (&clean);
}

char *
vmctl_secret_make_stand_in (const char *value)
{
  gsize length = MAX (strlen (value), SHORTEST_STAND_IN);
  g_autofree char *digits = vmctl_random_hex (length / 2);

  return g_strdup_printf (STAND_IN_MARK "%.*s", (int) (length - strlen (STAND_IN_MARK)), digits);
}

static JsonObject *
add_destination (JsonArray *destinations, const VmctlRule *rule, guint16 port)
{
  g_autofree char *host = vmctl_rule_host (rule);
  JsonObject *destination = vmctl_json_new ("host", host);

  json_object_set_int_member (destination, "port", port);
  json_array_add_object_element (destinations, destination);
  return destination;
}

void
vmctl_network_watch (JsonObject *network, const char *host, gboolean has_guest_login)
{
  JsonArray *watched = vmctl_json_array (network, "watched");
  VmctlRule rule;

  if (!vmctl_rule_parse (host, &rule, NULL))
    return;
  json_object_set_boolean_member (
      add_destination (watched, &rule, rule.port != 0 ? rule.port : VMCTL_HTTPS_PORT),
      "guest_login", has_guest_login);
  /* Plain HTTP could carry another's key to the same servers. */
  if (rule.port == 0 || rule.port == VMCTL_HTTPS_PORT)
    add_destination (watched, &rule, VMCTL_HTTP_PORT);
}

void
vmctl_network_add_secret (JsonObject *network, const char *name, const char *value,
                          const char *stand_in, const char *const *hosts, const char *from,
                          gboolean read_only)
{
  JsonObject *secret = vmctl_json_new ("name", name);
  JsonArray *destinations = json_array_new ();
  VmctlRule rule;

  vmctl_json_set_strv (secret, "hosts", hosts);
  vmctl_json_set_bytes (secret, "from", from);
  vmctl_json_set_bytes (secret, "value", value);
  vmctl_json_set_bytes (secret, "stand_in", stand_in);
  json_object_set_boolean_member (secret, "read_only", read_only);
  for (; *hosts != NULL && vmctl_rule_parse (*hosts, &rule, NULL); hosts++)
    {
      vmctl_network_watch (network, *hosts, FALSE);
      add_destination (destinations, &rule, rule.port != 0 ? rule.port : VMCTL_HTTPS_PORT);
      if (rule.port == 0 && g_str_equal (rule.name, VMCTL_HOST_LOOPBACK))
        add_destination (destinations, &rule, VMCTL_HTTP_PORT);
    }
  json_object_set_array_member (secret, "destinations", destinations);
  json_array_add_object_element (vmctl_json_array (network, "secrets"), secret);
}

JsonObject *
vmctl_secret_describe (JsonObject *secret)
{
  JsonObject *shown = json_object_new ();

  vmctl_json_copy (shown, secret, (const char *const[]){ "name", "hosts", "from", NULL });
  return shown;
}

static void
announce (JsonObject *secret, const VmctlProgress *progress)
{
  g_auto (GStrv) hosts = vmctl_json_dup_strv (secret, "hosts");
  g_autofree char *list = g_strjoinv (", ", hosts);
  g_autofree char *from = vmctl_json_dup_bytes (secret, "from");

  vmctl_notice (progress, "%s comes from %s, and goes only to %s; the VM gets a stand-in",
                vmctl_json_string (secret, "name"), from, list);
}

gboolean
vmctl_network_settle_secrets (JsonObject *network, const VmctlProgress *progress, GError **error)
{
  JsonArray *secrets = vmctl_json_array (network, "secrets");
  JsonArray *watched = vmctl_json_array (network, "watched");
  g_autoptr (GPtrArray) hosts = g_ptr_array_new_null_terminated (1, NULL, TRUE);
  g_auto (GStrv) notices = vmctl_json_dup_strv (network, "notices");
  g_autofree char *identity = NULL;

  for (GStrv notice = notices; *notice != NULL; notice++)
    vmctl_notice (progress, "%s", *notice);
  for (guint i = 0; i < json_array_get_length (secrets); i++)
    announce (json_array_get_object_element (secrets, i), progress);
  for (guint i = 0; i < json_array_get_length (watched); i++)
    {
      const char *host = vmctl_json_string (json_array_get_object_element (watched, i), "host");

      if (!g_ptr_array_find_with_equal_func (hosts, host, g_str_equal, NULL))
        g_ptr_array_add (hosts, (gpointer) host);
    }
  if (hosts->len == 0)
    return TRUE;

  g_autofree char *ca =
      vmctl_authority_issue ((const char *const *) hosts->pdata, &identity, error);

  if (ca == NULL)
    return FALSE;
  json_object_set_string_member (network, "certificate", identity);
  vmctl_network_trust (network, ca);
  return TRUE;
}
