/* What a session is told of who its user is. */
#include "session/credentials.h"

#include "agent/secrets.h"
#include "base/error.h"
#include "base/json.h"
#include "base/program.h"
#include "ipc/wire.h"
#include "net/network.h"
#include "net/secret.h"

#define FORGE_TOKENS "GH_TOKEN", "GITHUB_TOKEN", "GH_ENTERPRISE_TOKEN", "GITLAB_TOKEN"

static void
set_variable (VmctlSettings *settings, const char *name, const char *value)
{
  g_autofree char *entry = g_strconcat (name, "=", value, NULL);

  vmctl_settings_set (settings, "env", entry, "secret", NULL);
}

static char *
given_variable (VmctlSettings *settings, const char *name)
{
  g_auto (GStrv) env = vmctl_settings_list (settings, "env");

  return g_strdup (g_environ_getenv (env, name));
}

/* A variable of that name among the settings would otherwise carry the key into the guest. */
static char *
find_value (VmctlStore *store, VmctlSettings *settings, const char *name, char **from,
            GCancellable *cancellable, GError **error)
{
  g_autofree char *given = given_variable (settings, name);
  gboolean is_given = given != NULL && *given != '\0';
  const char *value = is_given ? given : g_getenv (name);

  if (value == NULL || *value == '\0')
    return vmctl_secrets_get (store, name, from, cancellable, error);
  *from = is_given ? g_strdup ("the session's variables") : g_strconcat ("your $", name, NULL);
  return g_strdup (value);
}

static JsonObject *
find_credential (JsonArray *credentials, const char *name)
{
  for (guint i = 0; i < json_array_get_length (credentials); i++)
    if (g_str_equal (vmctl_json_string (json_array_get_object_element (credentials, i), "name"),
                     name))
      return json_array_get_object_element (credentials, i);
  return NULL;
}

static JsonObject *
make_credential (VmctlStore *store, VmctlSettings *settings, const char *name,
                 GCancellable *cancellable, GError **error)
{
  g_autofree char *from = NULL;
  g_autofree char *found = find_value (store, settings, name, &from, cancellable, error);
  g_autofree char *value = found != NULL ? vmctl_secret_clean_value (found, error) : NULL;

  if (found != NULL && value == NULL)
    g_prefix_error (error, "can't use %s from %s: ", name, from);
  if (value == NULL)
    return NULL;

  g_autofree char *stand_in = vmctl_secret_make_stand_in (value);
  JsonObject *credential = vmctl_json_new ("name", name);

  vmctl_json_set_bytes (credential, "value", value);
  vmctl_json_set_bytes (credential, "stand_in", stand_in);
  vmctl_json_set_bytes (credential, "from", from);
  set_variable (settings, name, stand_in);
  return credential;
}

static gboolean
gather_one (VmctlStore *store, VmctlSettings *settings, const VmctlSecretSpec *spec,
            JsonArray *credentials, GCancellable *cancellable, GError **error)
{
  JsonObject *credential = find_credential (credentials, spec->name);
  g_autoptr (GError) failure = NULL;

  if (credential == NULL
      && (credential = make_credential (store, settings, spec->name, cancellable, &failure))
             != NULL)
    json_array_add_object_element (credentials, credential);
  if (vmctl_error_is (failure, NOT_FOUND))
    return spec->optional
           || vmctl_fail (
               error, NOT_FOUND,
               "the secret %s has no value\nSet $%s, or store it with `vmctl secret set %s`.",
               spec->name, spec->name, spec->name);
  if (failure != NULL)
    {
      g_propagate_error (error, g_steal_pointer (&failure));
      return FALSE;
    }
  for (GStrv host = spec->hosts; *host != NULL; host++)
    {
      g_auto (GStrv) known = vmctl_json_dup_strv (credential, "hosts");

      if (!g_strv_contains ((const char *const *) known, *host))
        vmctl_json_append_string (credential, "hosts", *host);
    }
  return TRUE;
}

JsonArray *
vmctl_credentials_gather (VmctlStore *store, VmctlDefinition *plan, GCancellable *cancellable,
                          GError **error)
{
  g_auto (GStrv) entries = vmctl_settings_list (plan->settings, "secret");
  g_autoptr (JsonArray) credentials = json_array_new ();

  for (GStrv entry = entries; *entry != NULL; entry++)
    {
      g_autoptr (VmctlSecretSpec) spec = vmctl_secret_spec_parse (*entry, error);

      if (spec == NULL
          || !gather_one (store, plan->settings, spec, credentials, cancellable, error))
        return NULL;

      /* With no key, its hosts would be open to any other. */
      g_autofree char *without = g_strconcat ("-", *entry, NULL);

      if (vmctl_settings_number (plan->settings, "own-keys-only")
          && find_credential (credentials, spec->name) == NULL)
        vmctl_settings_set (plan->settings, "secret", without, "own-keys-only", NULL);
    }
  if (vmctl_settings_number (plan->settings, "own-keys-only") && *entries != NULL
      && json_array_get_length (credentials) == 0)
    return vmctl_fail_null (error, NOT_FOUND,
                            "%s: this session can use only a key, and %s has none\nSet $%.*s, or "
                            "store it with `vmctl secret set`.",
                            vmctl_settings_source (plan->settings, "own-keys-only"), plan->name,
                            (int) strcspn (*entries, "?@"), *entries);
  return g_steal_pointer (&credentials);
}

gboolean
vmctl_credentials_has_key (VmctlStore *store, VmctlSettings *settings)
{
  g_auto (GStrv) entries = vmctl_settings_list (settings, "secret");

  for (GStrv entry = entries; *entry != NULL; entry++)
    {
      g_autoptr (VmctlSecretSpec) spec = vmctl_secret_spec_parse (*entry, NULL);
      g_autofree char *given = given_variable (settings, spec->name);
      const char *own = g_getenv (spec->name);

      if (!g_strv_contains (VMCTL_ARGV (FORGE_TOKENS), spec->name)
          && ((given != NULL && *given != '\0') || (own != NULL && *own != '\0')
              || vmctl_secrets_has (store, spec->name)))
        return TRUE;
    }
  return FALSE;
}

void
vmctl_credentials_hide (VmctlSettings *settings)
{
  g_auto (GStrv) entries = vmctl_settings_list (settings, "secret");

  for (GStrv entry = entries; *entry != NULL; entry++)
    {
      g_autoptr (VmctlSecretSpec) spec = vmctl_secret_spec_parse (*entry, NULL);
      g_autofree char *given = given_variable (settings, spec->name);

      if (given != NULL)
        set_variable (settings, spec->name, "(a stand-in)");
    }
}

/* In the project, since an included file may give some folders another identity. */
static void
add_git_identity (JsonObject *network, const char *project)
{
  g_autofree char *output = vmctl_run_for_output (
      VMCTL_ARGV ("git", "-C", project != NULL ? project : "/", "config", "--global", "--includes",
                  "--get-regexp", "^user\\.(name|email)$"),
      NULL);
  g_autoptr (GString) text = g_string_new (output);
  g_autoptr (GRegex) line =
      g_regex_new ("^user\\.(name|email) (.*)$", G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
  g_autoptr (GMatchInfo) match = NULL;
  g_autoptr (GString) config = g_string_new (NULL);

  g_string_replace (text, "\\", "\\\\", 0);
  g_string_replace (text, "\"", "\\\"", 0);
  for (g_regex_match (line, text->str, 0, &match); g_match_info_matches (match);
       g_match_info_next (match, NULL))
    {
      g_autofree char *entry =
          g_match_info_expand_references (match, "\n[user]\n\t\\1 = \"\\2\"\n", NULL);

      g_string_append (config, entry);
    }
  if (config->len > 0)
    vmctl_network_add_file (network, VMCTL_GUEST_HOME "/.gitconfig", config->str, TRUE);
}

/* Git is told to reach those hosts by HTTPS, where the stand-in becomes the token. */
static void
add_git_login (JsonObject *network, const char *name, GStrv hosts)
{
  if (!g_strv_contains (VMCTL_ARGV (FORGE_TOKENS), name))
    return;
  for (GStrv host = hosts; *host != NULL; host++)
    {
      g_autofree char *bare = g_strndup (*host, strcspn (*host, ":"));
      const char *site = g_str_has_suffix (*host, ":443") ? bare : *host;
      g_autofree char *config = g_strdup_printf (
          "\n[url \"https://%s/\"]\n\tinsteadOf = git@%s:\n\tinsteadOf = ssh://git@%s/\n"
          "[credential \"https://%s\"]\n\tusername = x-access-token\n\thelper = \"!f() { echo "
          "password=$%s; }; f\"\n",
          site, bare, bare, site, name);

      vmctl_network_add_file (network, VMCTL_GUEST_HOME "/.gitconfig", config, TRUE);
    }
}

void
vmctl_credentials_apply (JsonArray *credentials, const char *project, JsonObject *network)
{
  for (guint i = 0; i < json_array_get_length (credentials); i++)
    {
      JsonObject *credential = json_array_get_object_element (credentials, i);
      g_auto (GStrv) hosts = vmctl_json_dup_strv (credential, "hosts");
      g_autofree char *value = vmctl_json_dup_bytes (credential, "value");
      g_autofree char *from = vmctl_json_dup_bytes (credential, "from");

      vmctl_network_add_secret (network, vmctl_json_string (credential, "name"), value,
                                vmctl_json_string (credential, "stand_in"),
                                (const char *const *) hosts, from, FALSE);
      add_git_login (network, vmctl_json_string (credential, "name"), hosts);
    }
  add_git_identity (network, project);
}
