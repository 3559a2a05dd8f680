/* Secrets as a network has them. */
#include "net/secret.h"

#include "base/crypto.h"
#include "base/error.h"
#include "net/authority.h"
#include "net/compose.h"
#include "net/providers.h"

#define MAX_NAME 128
#define MAX_VALUE 16384
#define STAND_IN_MARK "vmctl"
#define FEWEST_DIGITS 15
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

static gboolean
check_host (const char *text, GError **error)
{
  VmctlRule rule;

  if (!vmctl_rule_parse (text, &rule, error))
    return FALSE;
  if (vmctl_rule_is_for_requests (&rule))
    return vmctl_fail (error, INVALID_ARGUMENT,
                       "a secret's host has no methods or path\nName the host alone there, and add "
                       "--allow '%s'.",
                       text);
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
  if (at == text)
    return vmctl_provider_describe (at + 1, spec, error) ? g_steal_pointer (&spec) : NULL;
  spec->optional = at[-1] == '?';
  spec->name = g_strndup (text, (gsize) (at - text - spec->optional));
  spec->hosts = g_strsplit (at + 1, ",", -1);
  if (!vmctl_secret_check_name (spec->name, error))
    return NULL;
  for (GStrv host = spec->hosts; *host != NULL; host++)
    if (!check_host (g_strstrip (*host), error))
      return NULL;
  spec->rules = g_strdupv (spec->hosts);
  return g_steal_pointer (&spec);
}

gboolean
vmctl_secret_has_value (VmctlStore *store, GStrv env, const char *name)
{
  const char *given = g_environ_getenv (env, name);
  const char *value = given != NULL && *given != '\0' ? given : g_getenv (name);
  g_autofree char *stored = vmctl_store_record_path (store, "secret", name);

  return (value != NULL && *value != '\0') || g_file_test (stored, G_FILE_TEST_EXISTS);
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
vmctl_secret_make_prefixed_stand_in (const char *value, const char *prefix)
{
  g_autofree char *start = g_strconcat (prefix != NULL ? prefix : "", STAND_IN_MARK, NULL);
  gsize count = MAX (strlen (value), strlen (start) + FEWEST_DIGITS) - strlen (start);
  g_autofree char *digits = vmctl_random_hex (count / 2 + 1);

  return g_strdup_printf ("%s%.*s", start, (int) count, digits);
}

char *
vmctl_secret_make_stand_in (const char *value)
{
  return vmctl_secret_make_prefixed_stand_in (value, NULL);
}

void
vmctl_network_watch (VmctlNetwork *network, const char *text, gboolean has_guest_login)
{
  VmctlRule rule;

  if (!vmctl_rule_parse (text, &rule, NULL))
    return;

  g_autofree char *host = vmctl_rule_host (&rule);
  VmctlDestination given = { host, rule.port != 0 ? rule.port : VMCTL_HTTPS_PORT, has_guest_login };

  g_ptr_array_add (network->gateway.watched, vmctl_destination_copy (&given));
  /* Plain HTTP could carry another's key to the same servers. */
  if (given.port == VMCTL_HTTPS_PORT)
    g_ptr_array_add (network->gateway.watched,
                     vmctl_destination_copy (&(VmctlDestination){ host, VMCTL_HTTP_PORT }));
}

void
vmctl_network_add_secret (VmctlNetwork *network, const VmctlSecret *secret)
{
  for (GStrv host = secret->hosts; *host != NULL; host++)
    vmctl_network_watch (network, *host, FALSE);
  g_ptr_array_add (network->secrets, vmctl_secret_copy (secret));
}

gboolean
vmctl_network_settle_secrets (VmctlNetwork *network, const VmctlProgress *progress, GError **error)
{
  for (GStrv notice = network->notices; *notice != NULL; notice++)
    vmctl_notice (progress, "%s", *notice);
  VMCTL_FOREACH (VmctlSecret, secret, network->secrets)
    {
      g_autofree char *list = g_strjoinv (", ", secret->hosts);

      vmctl_notice (progress, "%s comes from %s, and goes only to %s; the VM gets a stand-in",
                    secret->name, secret->from, list);
    }
  /* A program reads the trusted CAs once, so the CA must be there before any rule needs it. */
  if (network->gateway.amend)
    return TRUE;

  g_autofree char *ca = vmctl_authority_make (&network->authority, error);

  if (ca == NULL)
    return FALSE;
  vmctl_network_trust (network, ca);
  return TRUE;
}
