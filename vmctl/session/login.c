/* What a session gets of its agent's login, and the session that makes one. */
#include "session/login.h"

#include "agent/logins.h"
#include "base/error.h"
#include "base/json.h"
#include "base/program.h"
#include "keep/kept.h"
#include "net/endpoint.h"
#include "net/rule.h"
#include "net/secret.h"
#include "session/credentials.h"

/* Of a start's options, those that a sign-in takes too. */
#define SIGN_IN_OPTIONS                                                                            \
  "allow", "deny", "env", "env-file", "secret", "login", "foreign-keys", "cpus", "memory",         \
      "raw-terminal"

static gboolean
is_set (VmctlSettings *settings, const char *key)
{
  return vmctl_settings_text (settings, key) != NULL;
}

static gboolean
is_ceded (VmctlSettings *settings)
{
  return g_strcmp0 (vmctl_settings_text (settings, "login"), "guest") == 0;
}

/* An agent that signs in, and names no token endpoint, can only keep its login as a file. */
static VmctlLoginPlace
find_place (VmctlSettings *settings)
{
  gboolean on_host = vmctl_logins_on_host (settings);

  /* Such a session has no use for a login, wherever that lives. */
  if (vmctl_settings_number (settings, "own-keys-only")
      && (on_host || is_set (settings, "login-file")))
    return VMCTL_LOGIN_UNUSED;
  if (on_host)
    return VMCTL_LOGIN_ON_HOST;
  return is_ceded (settings) || is_set (settings, "sign-in") || is_set (settings, "sign-in-port")
             ? VMCTL_LOGIN_IN_GUEST
             : VMCTL_LOGIN_UNUSED;
}

static gboolean
runs_own_command (VmctlStore *store, const VmctlDefinition *plan)
{
  g_autoptr (VmctlDefinition) agent = vmctl_definition_load (store, plan->name, NULL);
  g_auto (GStrv) given = vmctl_settings_list (plan->settings, "command");
  g_auto (GStrv) own = agent != NULL ? vmctl_settings_list (agent->settings, "command") : NULL;

  return is_set (plan->settings, "prompt") || (own != NULL && g_strcmp0 (own[0], given[0]) == 0);
}

JsonObject *
vmctl_session_login_describe (VmctlStore *store, const VmctlRequest *request, GError **error)
{
  static const char *const places[] = { NULL, "host", "guest" };
  g_autoptr (VmctlDefinition) plan = vmctl_plan_session (store, request, error);

  if (plan == NULL)
    return NULL;

  VmctlLoginPlace place = find_place (plan->settings);
  JsonObject *result = vmctl_json_new ("name", plan->name);

  vmctl_json_set_bytes (result, "login", places[place]);
  json_object_set_boolean_member (
      result, "needed",
      place == VMCTL_LOGIN_ON_HOST && !vmctl_credentials_has_key (store, plan->settings)
          && !vmctl_logins_exists (store, plan) && runs_own_command (store, plan));
  return result;
}

static void
add_option (VmctlRequest *request, const char *key, const char *value)
{
  g_ptr_array_add (request->options, g_strdup (key));
  g_ptr_array_add (request->options, g_strdup (value));
}

gboolean
vmctl_session_login_plan_sign_in (VmctlStore *store, const VmctlRequest *request,
                                  VmctlRequest *sign_in, GError **error)
{
  g_autoptr (VmctlDefinition) chosen =
      request->agent == NULL ? vmctl_plan_settings (store, request, error) : NULL;

  if (request->agent == NULL && chosen == NULL)
    return FALSE;
  sign_in->agent = g_strdup (chosen != NULL ? chosen->name : request->agent);
  sign_in->is_sign_in = TRUE;
  for (guint i = 0; i + 1 < request->options->len; i += 2)
    if (g_strv_contains (VMCTL_ARGV (SIGN_IN_OPTIONS), request->options->pdata[i]))
      add_option (sign_in, request->options->pdata[i], request->options->pdata[i + 1]);

  /* One name for all, so that two can't run at once. */
  g_autofree char *name = g_strdup_printf ("%.56s-login", sign_in->agent);

  add_option (sign_in, "name", name);
  add_option (sign_in, "share", "none");
  add_option (sign_in, "profile", "standard");
  /* A recording would hold the code that the user pastes. */
  add_option (sign_in, "no-record", "true");
  /* Nothing that a working session has written may come in. */
  for (const char *const *key = VMCTL_ARGV ("keep-project", "mount", "cache", "publish");
       *key != NULL; key++)
    add_option (sign_in, *key, "-*");

  g_autoptr (VmctlDefinition) plan = vmctl_plan_settings (store, sign_in, error);

  if (plan == NULL)
    return FALSE;
  if (find_place (plan->settings) == VMCTL_LOGIN_UNUSED)
    return vmctl_fail (
        error, NOT_SUPPORTED,
        "agent '%s' has no way to sign in\nGive it a key with `vmctl secret set`, or "
        "add the 'login-' keys to its definition.",
        plan->name);
  if (is_set (plan->settings, "login-file"))
    add_option (sign_in, "keep", "-*");
  sign_in->command = vmctl_settings_list (plan->settings, "login-command");
  return TRUE;
}

static gboolean
check_flow (VmctlSettings *settings, GError **error)
{
  for (const char *const *key = VMCTL_ARGV ("login-file", "login-allow"); *key != NULL; key++)
    if (!is_set (settings, *key))
      return vmctl_fail (error, INVALID_DATA,
                         "%s: 'login-token-url' needs '%s' beside it\nAdd that to the definition.",
                         vmctl_settings_source (settings, "login-token-url"), *key);
  return TRUE;
}

static void
keep_login_files (VmctlSettings *settings, gboolean is_kept)
{
  g_auto (GStrv) files = vmctl_settings_list (settings, "login-file");

  for (GStrv file = files; *file != NULL; file++)
    {
      g_autoptr (GString) entry = g_string_prepend_c (g_string_new (*file), '-');

      g_string_replace (entry, ",", "\\,", 0);
      vmctl_settings_set (settings, "keep", entry->str, "login-file", NULL);
      if (is_kept)
        vmctl_settings_set (settings, "keep", entry->str + 1, "login-file", NULL);
    }
}

static void
list_ways (VmctlStore *store, const VmctlDefinition *plan, const char *heading)
{
  const char *advice = vmctl_settings_text (plan->settings, "sign-in");
  g_autofree char *fallback = vmctl_logins_on_host (plan->settings)
                                  ? g_strdup_printf ("run `vmctl agent login %s`", plan->name)
                                  : g_strdup ("");
  g_auto (GStrv) lines = g_strsplit (advice != NULL ? advice : fallback, "\n", -1);

  vmctl_notice (&store->progress, "%s%s", heading, *lines != NULL ? ". To sign in:" : "");
  for (GStrv line = lines; *line != NULL; line++)
    if (**line != '\0')
      vmctl_notice (&store->progress, "  %s", *line);
}

static void
announce (const VmctlSessionLogin *login, VmctlStore *store, const VmctlDefinition *plan)
{
  const char *name = plan->name;
  gboolean on_host = login->place == VMCTL_LOGIN_ON_HOST;

  if (login->signs_in)
    {
      g_autofree char *heading =
          g_strdup_printf ("this VM has no project, and is only for %s's login%s", name,
                           on_host ? ", whose tokens stay on this computer" : "");

      list_ways (store, plan, heading);
    }
  else if (login->exists && on_host)
    vmctl_notice (&store->progress,
                  "%s's login stays on this computer; the VM gets stand-ins for its tokens", name);
  else if (login->exists)
    vmctl_notice (&store->progress,
                  "%s's login comes from an earlier session, and lives in the VM; `vmctl agent "
                  "logout %s` forgets it",
                  name, name);
  else if (login->place != VMCTL_LOGIN_UNUSED && !vmctl_credentials_has_key (store, plan->settings))
    {
      g_autofree char *heading = g_strdup_printf ("%s has no key and no login", name);

      list_ways (store, plan, heading);
    }
}

gboolean
vmctl_session_login_open (VmctlSessionLogin *login, VmctlStore *store, const VmctlRequest *request,
                          VmctlDefinition *plan, GError **error)
{
  VmctlSettings *settings = plan->settings;
  g_auto (GStrv) files =
      vmctl_settings_list (settings, is_set (settings, "login-file") ? "login-file" : "keep");
  gboolean is_ready = TRUE;

  *login = (VmctlSessionLogin){ find_place (settings), request->is_sign_in };
  keep_login_files (settings, login->place == VMCTL_LOGIN_IN_GUEST || login->signs_in);
  if (login->place == VMCTL_LOGIN_ON_HOST)
    is_ready = check_flow (settings, error)
               && (login->signs_in ? vmctl_logins_begin_sign_in (store, plan->name, error)
                                   : vmctl_logins_open (store, plan, &login->login, error));
  else if (login->place == VMCTL_LOGIN_IN_GUEST && is_ceded (settings))
    is_ready = vmctl_logins_cede (store, plan->name, error);
  login->exists = login->place == VMCTL_LOGIN_IN_GUEST
                      ? *files != NULL && vmctl_kept_has_file (store, plan->name, *files)
                      : login->login != NULL;
  if (is_ready)
    announce (login, store, plan);
  return is_ready;
}

void
vmctl_session_login_clear (VmctlSessionLogin *login)
{
  g_clear_pointer (&login->login, vmctl_old_login_free);
}

gboolean
vmctl_session_login_needs_port (const VmctlSessionLogin *login, VmctlStore *store,
                                VmctlSettings *settings)
{
  return login->signs_in
         || (login->place == VMCTL_LOGIN_IN_GUEST && !login->exists
             && !vmctl_credentials_has_key (store, settings));
}

static void
watch_endpoints (JsonObject *network, VmctlSettings *settings, const char *key)
{
  g_auto (GStrv) entries = vmctl_settings_list (settings, key);

  for (GStrv entry = entries; *entry != NULL; entry++)
    {
      g_autoptr (VmctlEndpoint) endpoint = vmctl_endpoint_parse (*entry, NULL);
      g_autofree char *host = vmctl_host_with_port (endpoint->host, endpoint->port);

      vmctl_network_watch (network, host, is_ceded (settings));
    }
}

/* Also those whose secret has no value, or they would be open to anyone's key. Nobody else has an
 * account on this computer, and clients of a local model send it a made-up key. */
static void
watch_secret_hosts (JsonObject *network, VmctlSettings *settings)
{
  g_auto (GStrv) entries = vmctl_settings_list (settings, "secret");
  VmctlRule rule;

  for (GStrv entry = entries; *entry != NULL; entry++)
    {
      g_autoptr (VmctlSecretSpec) spec = vmctl_secret_spec_parse (*entry, NULL);
      /* With no 'login-allow', the hosts of a key that the agent can do without are its own. */
      gboolean has_guest_login =
          is_ceded (settings) && spec->optional && !is_set (settings, "login-allow");

      for (GStrv host = spec->hosts; *host != NULL && vmctl_rule_parse (*host, &rule, NULL); host++)
        if (!g_str_equal (rule.name, VMCTL_HOST_LOOPBACK))
          vmctl_network_watch (network, *host, has_guest_login);
    }
}

void
vmctl_session_login_add_network (const VmctlSessionLogin *login, VmctlStore *store,
                                 const VmctlDefinition *plan, JsonObject *network)
{
  watch_secret_hosts (network, plan->settings);
  watch_endpoints (network, plan->settings, "login-token-url");
  watch_endpoints (network, plan->settings, "login-allow");
  if (login->place != VMCTL_LOGIN_ON_HOST)
    return;

  JsonObject *account = vmctl_json_new ("agent", plan->name);
  g_auto (GStrv) allowed = vmctl_settings_list (plan->settings, "login-allow");
  g_autofree char *dir = vmctl_kept_path (
      store, plan->name, login->signs_in ? VMCTL_KEPT_NEW_TOKENS : VMCTL_KEPT_TOKENS);

  vmctl_json_set_bytes (account, "url", vmctl_settings_text (plan->settings, "login-token-url"));
  vmctl_json_set_strv (account, "allow", (const char *const *) allowed);
  json_object_set_boolean_member (account, "signs_in", login->signs_in);
  if (login->signs_in || login->login != NULL)
    vmctl_json_set_bytes (account, "dir", dir);
  if (login->login != NULL)
    {
      json_object_set_string_member (account, "id", login->login->id);
      json_object_set_int_member (account, "generation", login->login->files_generation);
    }
  json_object_set_object_member (network, "login", account);
}

void
vmctl_session_login_add_rules (const VmctlSessionLogin *login, VmctlSettings *settings,
                               JsonObject *rules)
{
  g_auto (GStrv) files = vmctl_settings_list (settings, "login-file");
  JsonObject *given = json_object_new ();

  json_object_set_object_member (rules, "login_files", given);
  json_object_set_boolean_member (rules, "signs_in",
                                  login->signs_in && login->place == VMCTL_LOGIN_ON_HOST);
  for (GStrv file = files;
       login->place != VMCTL_LOGIN_IN_GUEST && !login->signs_in && *file != NULL; file++)
    vmctl_json_set_bytes (given, *file + strlen ("~/"),
                          login->login != NULL ? g_hash_table_lookup (login->login->files, *file)
                                               : NULL);
}

void
vmctl_session_login_add_facts (const VmctlSessionLogin *login, VmctlSettings *settings,
                               JsonObject *facts)
{
  g_auto (GStrv) files = vmctl_settings_list (settings, "login-file");
  JsonObject *use = json_object_new ();

  json_object_set_boolean_member (use, "on_host", login->place == VMCTL_LOGIN_ON_HOST);
  json_object_set_boolean_member (use, "in_guest",
                                  login->place == VMCTL_LOGIN_IN_GUEST
                                      && (is_ceded (settings) || is_set (settings, "keep")));
  json_object_set_boolean_member (use, "exists", login->exists);
  json_object_set_boolean_member (use, "signs_in", login->signs_in);
  vmctl_json_set_strv (use, "files", (const char *const *) files);
  json_object_set_object_member (facts, "login", use);
}
