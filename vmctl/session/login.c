/* What a session gets of its agent's login, and the session that makes one. */
#include "session/login.h"

#include "agent/logins.h"
#include "base/error.h"
#include "base/program.h"
#include "base/text.h"
#include "keep/kept.h"
#include "net/endpoint.h"
#include "net/rule.h"
#include "net/secret.h"
#include "session/credentials.h"

/* Of a start's options, those that a sign-in takes too. */
#define SIGN_IN_OPTIONS                                                                            \
  "allow", "deny", "env", "env-file", "secret", "login", "foreign-keys", "cpus", "memory",         \
      "raw-terminal"

/* An agent that signs in, and names no token endpoint, can only keep its login as a file. */
static VmctlLoginPlace
find_place (const VmctlSpec *spec)
{
  gboolean on_host = vmctl_logins_on_host (spec);

  /* A session that may use only a key has no use for a login, wherever that lives. */
  if (spec->own_keys_only && (on_host || *spec->login_file != NULL))
    return VMCTL_LOGIN_UNUSED;
  if (on_host)
    return VMCTL_LOGIN_ON_HOST;

  /* Where no file is kept, `sign-in` can only be advice on keys. */
  gboolean signs_in = spec->sign_in != NULL && (*spec->keep != NULL || *spec->login_file != NULL);

  return spec->login == VMCTL_LOGIN_IN_GUEST || signs_in || spec->sign_in_port != NULL
             ? VMCTL_LOGIN_IN_GUEST
             : VMCTL_LOGIN_UNUSED;
}

static gboolean
runs_own_command (VmctlStore *store, const VmctlDefinition *agent)
{
  g_autoptr (VmctlDefinition) stored = vmctl_definition_load (store, agent->name, NULL);
  const VmctlRecorded *given = &agent->spec.recorded;

  return given->prompt != NULL
         || (stored != NULL && g_strcmp0 (*stored->spec.recorded.command, *given->command) == 0);
}

VmctlLoginStatus *
vmctl_session_login_describe (VmctlStore *store, const VmctlRequest *request, GError **error)
{
  g_autoptr (VmctlDefinition) agent = vmctl_request_resolve (store, request, error);

  if (agent == NULL)
    return NULL;

  VmctlLoginPlace place = find_place (&agent->spec);
  gboolean is_needed = place == VMCTL_LOGIN_ON_HOST
                       && !vmctl_credentials_has_key (store, &agent->spec)
                       && !vmctl_logins_exists (store, agent) && runs_own_command (store, agent);

  return vmctl_login_status_copy (&(VmctlLoginStatus){ agent->name, place, is_needed });
}

static void
add_option (VmctlRequest *request, const char *key, const char *value)
{
  g_ptr_array_add (request->options, g_strdup (key));
  g_ptr_array_add (request->options, g_strdup (value));
}

gboolean
vmctl_session_login_request_sign_in (VmctlStore *store, const VmctlRequest *request,
                                     VmctlRequest *sign_in, GError **error)
{
  g_autoptr (VmctlDefinition) chosen =
      request->agent == NULL ? vmctl_request_gather (store, request, error) : NULL;

  if (request->agent == NULL && chosen == NULL)
    return FALSE;
  sign_in->agent = g_strdup (chosen != NULL ? chosen->name : request->agent);
  sign_in->is_sign_in = TRUE;
  for (guint i = 0; i + 1 < request->options->len; i += 2)
    if (g_strv_contains (VMCTL_ARGV (SIGN_IN_OPTIONS), request->options->pdata[i]))
      add_option (sign_in, request->options->pdata[i], request->options->pdata[i + 1]);

  /* Every sign-in of an agent has the same name, so that two can't run at once. */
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

  g_autoptr (VmctlDefinition) agent = vmctl_request_gather (store, sign_in, error);

  if (agent == NULL)
    return FALSE;
  if (find_place (&agent->spec) == VMCTL_LOGIN_UNUSED)
    return vmctl_fail (
        error, NOT_SUPPORTED,
        "agent '%s' has no way to sign in\nGive it a key with `vmctl secret set`, or "
        "add the 'login-' keys to its definition.",
        agent->name);
  if (*agent->spec.login_file != NULL)
    add_option (sign_in, "keep", "-*");
  sign_in->command = g_strdupv (agent->spec.login_command);
  return TRUE;
}

static gboolean
check_flow (const VmctlDefinition *agent, GError **error)
{
  const VmctlSpec *spec = &agent->spec;

  return (*spec->login_file != NULL && *spec->login_allow != NULL)
         || vmctl_fail (error, INVALID_DATA,
                        "%s: 'login-token-url' needs '%s' beside it\nAdd that to the definition.",
                        vmctl_settings_get (agent->settings, &spec->login_token_url)->source,
                        *spec->login_file == NULL ? "login-file" : "login-allow");
}

static void
keep_login_files (VmctlDefinition *agent, gboolean is_kept)
{
  for (GStrv file = agent->spec.login_file; *file != NULL; file++)
    {
      g_autoptr (GString) entry = g_string_prepend_c (g_string_new (*file), '-');

      g_string_replace (entry, ",", "\\,", 0);
      vmctl_settings_set (agent->settings, "keep", entry->str, "login-file", NULL);
      if (is_kept)
        vmctl_settings_set (agent->settings, "keep", entry->str + 1, "login-file", NULL);
    }
}

static void
list_ways (VmctlStore *store, const VmctlDefinition *agent, const char *heading)
{
  const char *advice = agent->spec.sign_in;
  g_autofree char *fallback = vmctl_logins_on_host (&agent->spec)
                                  ? g_strdup_printf ("run `vmctl agent login %s`", agent->name)
                                  : g_strdup ("");
  g_auto (GStrv) lines = g_strsplit (advice != NULL ? advice : fallback, "\n", -1);

  vmctl_notice (&store->progress, "%s%s", heading, *lines != NULL ? ". To sign in:" : "");
  for (GStrv line = lines; *line != NULL; line++)
    if (**line != '\0')
      vmctl_notice (&store->progress, "  %s", *line);
}

static void
announce (const VmctlSessionLogin *login, VmctlStore *store, const VmctlDefinition *agent)
{
  const char *name = agent->name;
  gboolean on_host = login->place == VMCTL_LOGIN_ON_HOST;

  if (login->signs_in)
    {
      g_autofree char *heading =
          g_strdup_printf ("this VM has no project, and is only for %s's login%s", name,
                           on_host ? ", whose tokens stay on this computer" : "");

      list_ways (store, agent, heading);
    }
  else if (login->exists && on_host)
    vmctl_notice (&store->progress,
                  "%s's login stays on this computer; the VM gets stand-ins for its tokens", name);
  else if (login->exists)
    vmctl_notice (&store->progress,
                  "%s's login comes from an earlier session, and lives in the VM; `vmctl agent "
                  "logout %s` forgets it",
                  name, name);
  else if ((login->place != VMCTL_LOGIN_UNUSED || agent->spec.sign_in != NULL)
           && !vmctl_credentials_has_key (store, &agent->spec))
    {
      g_autofree char *heading = g_strdup_printf ("%s has no key and no login", name);

      list_ways (store, agent, heading);
    }
}

gboolean
vmctl_session_login_open (VmctlSessionLogin *login, VmctlStore *store, const VmctlRequest *request,
                          VmctlDefinition *agent, GError **error)
{
  const VmctlSpec *spec = &agent->spec;
  gboolean is_ready = TRUE;

  *login = (VmctlSessionLogin){ store, agent, find_place (spec), request->is_sign_in };
  keep_login_files (agent, login->place == VMCTL_LOGIN_IN_GUEST || login->signs_in);
  if (login->place == VMCTL_LOGIN_ON_HOST)
    is_ready = check_flow (agent, error)
               && (login->signs_in ? vmctl_logins_begin_sign_in (store, agent->name, error)
                                   : vmctl_logins_open (store, agent, &login->login, error));
  else if (login->place == VMCTL_LOGIN_IN_GUEST && spec->login == VMCTL_LOGIN_IN_GUEST)
    is_ready = vmctl_logins_cede (store, agent->name, error);

  const char *file = *spec->login_file != NULL ? *spec->login_file : *spec->keep;

  login->exists = login->place == VMCTL_LOGIN_IN_GUEST
                      ? file != NULL && vmctl_kept_has_file (store, agent->name, file)
                      : login->login != NULL;
  if (is_ready)
    announce (login, store, agent);
  return is_ready;
}

gboolean
vmctl_session_login_needs_port (const VmctlSessionLogin *login)
{
  return login->signs_in
         || (login->place == VMCTL_LOGIN_IN_GUEST && !login->exists
             && !vmctl_credentials_has_key (login->store, &login->agent->spec));
}

static void
watch_endpoints (VmctlNetwork *network, const VmctlSpec *spec, const char *const *entries)
{
  VmctlRule endpoint;

  for (; *entries != NULL && vmctl_endpoint_parse (*entries, &endpoint, NULL); entries++)
    {
      g_autofree char *name = vmctl_rule_host (&endpoint);
      g_autofree char *host = vmctl_host_with_port (name, endpoint.port);

      vmctl_network_watch (network, host, spec->login == VMCTL_LOGIN_IN_GUEST);
    }
}

/* A secret's hosts are watched even if it has no value, or they would be open to anyone's key. The
 * host's loopback is not: nobody else has an account there, and a local model gets made-up keys. */
static void
watch_secret_hosts (VmctlNetwork *network, const VmctlSpec *spec)
{
  VmctlRule rule;

  for (GStrv entry = spec->secret; *entry != NULL; entry++)
    {
      g_autoptr (VmctlSecretSpec) secret = vmctl_secret_spec_parse (*entry, NULL);
      /* With no 'login-allow', the hosts of an optional key are taken to be the login's. */
      gboolean has_guest_login =
          spec->login == VMCTL_LOGIN_IN_GUEST && secret->optional && *spec->login_allow == NULL;

      for (GStrv host = secret->hosts; *host != NULL && vmctl_rule_parse (*host, &rule, NULL);
           host++)
        if (!g_str_equal (rule.name, VMCTL_HOST_LOOPBACK))
          vmctl_network_watch (network, *host, has_guest_login);
    }
}

void
vmctl_session_login_add_network (const VmctlSessionLogin *login, VmctlNetwork *network)
{
  const VmctlSpec *spec = &login->agent->spec;

  watch_secret_hosts (network, spec);
  watch_endpoints (network, spec, VMCTL_ARGV (spec->login_token_url));
  watch_endpoints (network, spec, (const char *const *) spec->login_allow);
  if (login->place != VMCTL_LOGIN_ON_HOST)
    return;

  g_autofree char *dir =
      vmctl_kept_path (login->store, login->agent->name,
                       login->signs_in ? VMCTL_KEPT_NEW_TOKENS : VMCTL_KEPT_TOKENS);
  const VmctlLogin *stored = login->login != NULL ? login->login : &(VmctlLogin){ NULL };

  network->account = vmctl_account_copy (&(VmctlAccount){
      login->agent->name, spec->login_token_url, spec->login_allow, login->signs_in,
      login->signs_in || login->exists ? dir : NULL, stored->id, stored->files_generation });
}

gboolean
vmctl_session_login_get_kept (const VmctlSessionLogin *login, const GPtrArray *secrets,
                              VmctlKeptRules **rules, GError **error)
{
  const VmctlSpec *spec = &login->agent->spec;

  *rules = NULL;
  if (login->login == NULL && *spec->keep == NULL && *spec->keep_project == NULL)
    return TRUE;

  g_auto (GStrv) never = vmctl_kept_list_never (error);
  gboolean is_guests = login->place == VMCTL_LOGIN_IN_GUEST || login->signs_in;

  if (never == NULL)
    return FALSE;
  *rules = vmctl_kept_rules_copy (&(VmctlKeptRules){
      spec->keep, spec->keep_project, never, .host_files = is_guests ? NULL : spec->login_file,
      .keep_memory = spec->keep_memory, .fresh = spec->fresh,
      .signs_in = login->signs_in && login->place == VMCTL_LOGIN_ON_HOST });
  VMCTL_FOREACH (VmctlSecret, secret, secrets)
    vmctl_strv_add (&(*rules)->stand_ins, secret->stand_in);
  if (login->login != NULL)
    VMCTL_FOREACH (VmctlNamedText, file, login->login->files)
      if (g_strv_contains ((const char *const *) spec->login_file, file->name))
        vmctl_named_texts_add ((*rules)->login_files, file->name, file->text);
  return TRUE;
}

VmctlLoginUse *
vmctl_session_login_get_use (const VmctlSessionLogin *login)
{
  VmctlLoginUse *use = vmctl_login_use_copy (&(VmctlLoginUse){ login->place, login->exists });

  /* An agent that keeps no files has no login for the log to mention. */
  if (login->place == VMCTL_LOGIN_IN_GUEST && login->agent->spec.login != VMCTL_LOGIN_IN_GUEST
      && *login->agent->spec.keep == NULL)
    use->place = VMCTL_LOGIN_UNUSED;
  if (login->place == VMCTL_LOGIN_ON_HOST && login->signs_in)
    use->sign_in_files = g_strdupv (login->agent->spec.login_file);
  return use;
}
