/* What a session is told of who its user is. */
#include "session/credentials.h"

#include "agent/secrets.h"
#include "base/error.h"
#include "base/program.h"
#include "base/text.h"
#include "ipc/wire.h"
#include "net/compose.h"
#include "net/secret.h"

#define FORGE_TOKENS "GH_TOKEN", "GITHUB_TOKEN", "GH_ENTERPRISE_TOKEN", "GITLAB_TOKEN"

static void
set_variable (VmctlSettings *settings, const char *name, const char *value)
{
  g_autofree char *entry = g_strconcat (name, "=", value, NULL);

  vmctl_settings_set (settings, "env", entry, "secret", NULL);
}

/* The value of the variable @name, or NULL if it is unset or empty. The session's own variable
 * comes first, since that would otherwise carry the key into the guest. */
static const char *
find_variable (const VmctlSpec *spec, const char *name, gboolean *is_given)
{
  const char *value = g_environ_getenv (spec->env, name);

  *is_given = value != NULL && *value != '\0';
  if (!*is_given)
    value = g_getenv (name);
  return value != NULL && *value != '\0' ? value : NULL;
}

static char *
find_value (VmctlStore *store, const VmctlSpec *spec, const char *name, char **from,
            GCancellable *cancellable, GError **error)
{
  gboolean is_given = FALSE;
  const char *value = find_variable (spec, name, &is_given);

  if (value == NULL)
    return vmctl_secrets_get (store, name, from, cancellable, error);
  *from = is_given ? g_strdup ("the session's variables") : g_strconcat ("your $", name, NULL);
  return g_strdup (value);
}

static VmctlSecret *
find_secret (const GPtrArray *secrets, const char *name)
{
  VMCTL_FOREACH (VmctlSecret, secret, secrets)
    if (g_str_equal (secret->name, name))
      return secret;
  return NULL;
}

static VmctlSecret *
make_secret (VmctlStore *store, VmctlDefinition *definition, const VmctlSecretSpec *spec,
             GCancellable *cancellable, GError **error)
{
  const char *name = spec->name;
  g_autofree char *from = NULL;
  g_autofree char *found = find_value (store, &definition->spec, name, &from, cancellable, error);
  g_autofree char *value = found != NULL ? vmctl_secret_clean_value (found, error) : NULL;

  if (found != NULL && value == NULL)
    g_prefix_error (error, "can't use %s from %s: ", name, from);
  if (value == NULL)
    return NULL;

  g_autofree char *stand_in = vmctl_secret_make_prefixed_stand_in (value, spec->prefix);

  set_variable (definition->settings, name, stand_in);
  return vmctl_secret_copy (&(VmctlSecret){ name, value, stand_in, .from = from });
}

static void
add_missing (GStrv *list, GStrv entries)
{
  for (; entries != NULL && *entries != NULL; entries++)
    if (*list == NULL || !g_strv_contains ((const char *const *) *list, *entries))
      vmctl_strv_add (list, *entries);
}

static gboolean
gather_one (VmctlStore *store, VmctlDefinition *definition, const VmctlSecretSpec *spec,
            GPtrArray *secrets, GCancellable *cancellable, GError **error)
{
  VmctlSecret *secret = find_secret (secrets, spec->name);
  g_autoptr (GError) failure = NULL;

  if (secret == NULL
      && (secret = make_secret (store, definition, spec, cancellable, &failure)) != NULL)
    g_ptr_array_add (secrets, secret);
  if (vmctl_error_is (failure, NOT_FOUND))
    return spec->optional
           || vmctl_fail (
               error, NOT_FOUND,
               "the secret %s has no value\nSet $%s, or store it with `vmctl secret set %s`.",
               spec->name, spec->name, spec->name);
  if (secret == NULL)
    {
      g_propagate_error (error, g_steal_pointer (&failure));
      return FALSE;
    }
  add_missing (&secret->hosts, spec->hosts);
  add_missing (&secret->rules, spec->rules);
  add_missing (&secret->declined, spec->declined);
  return TRUE;
}

GPtrArray *
vmctl_credentials_gather (VmctlStore *store, VmctlDefinition *definition, GCancellable *cancellable,
                          GError **error)
{
  VmctlSettings *settings = definition->settings;
  g_auto (GStrv) entries = g_strdupv (definition->spec.secret);
  g_autoptr (GPtrArray) secrets = vmctl_list_new (&vmctl_secret_type);

  for (GStrv entry = entries; *entry != NULL; entry++)
    {
      g_autoptr (VmctlSecretSpec) spec = vmctl_secret_spec_parse (*entry, error);

      if (spec == NULL || !gather_one (store, definition, spec, secrets, cancellable, error))
        return NULL;

      /* A secret with no value is dropped, or its hosts would be open to any other key. */
      g_autofree char *without = g_strconcat ("-", *entry, NULL);

      if (definition->spec.own_keys_only && find_secret (secrets, spec->name) == NULL)
        vmctl_settings_set (settings, "secret", without, "own-keys-only", NULL);
    }
  if (!definition->spec.own_keys_only || *entries == NULL || secrets->len > 0)
    return g_steal_pointer (&secrets);

  g_autoptr (VmctlSecretSpec) first = vmctl_secret_spec_parse (*entries, NULL);

  return vmctl_fail_null (error, NOT_FOUND,
                          "%s: this session can use only a key, and %s has none\nSet $%s, or "
                          "store it with `vmctl secret set`.",
                          vmctl_settings_get (settings, &definition->spec.own_keys_only)->source,
                          definition->name, first->name);
}

gboolean
vmctl_credentials_has_key (VmctlStore *store, const VmctlSpec *spec)
{
  for (GStrv entry = spec->secret; *entry != NULL; entry++)
    {
      g_autoptr (VmctlSecretSpec) secret = vmctl_secret_spec_parse (*entry, NULL);

      if (!g_strv_contains (VMCTL_ARGV (FORGE_TOKENS), secret->name)
          && vmctl_secret_has_value (store, spec->env, secret->name))
        return TRUE;
    }
  return FALSE;
}

void
vmctl_credentials_hide (VmctlDefinition *definition)
{
  for (GStrv entry = definition->spec.secret; *entry != NULL; entry++)
    {
      g_autoptr (VmctlSecretSpec) secret = vmctl_secret_spec_parse (*entry, NULL);

      if (g_environ_getenv (definition->spec.env, secret->name) != NULL)
        set_variable (definition->settings, secret->name, "(a stand-in)");
    }
}

/* Git is told to reach a forge by HTTPS, where the stand-in becomes the token. */
static void
add_git_login (VmctlNetwork *network, const char *name, GStrv hosts)
{
  if (!g_strv_contains (VMCTL_ARGV (FORGE_TOKENS), name))
    return;
  for (GStrv host = hosts; *host != NULL; host++)
    {
      g_autofree char *bare = g_strndup (*host, strcspn (*host, ":"));
      const char *site = g_str_has_suffix (*host, ":443") ? bare : *host;
      g_autofree char *login = g_strdup_printf (
          "[credential \"https://%s\"]\n\tusername = x-access-token\n\thelper = \"!f() { echo "
          "password=$%s; }; f\"\n",
          site, name);

      vmctl_network_add_git_site (network, bare, site, login);
    }
}

void
vmctl_credentials_apply (const GPtrArray *secrets, VmctlNetwork *network)
{
  VMCTL_FOREACH (VmctlSecret, secret, secrets)
    {
      vmctl_network_add_secret (network, secret);
      add_git_login (network, secret->name, secret->hosts);
    }
}
