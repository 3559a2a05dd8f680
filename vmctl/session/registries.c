/* Ties each token in a project's .npmrc or its like to the registry that the file sends it to. No
 * variable is expanded, since a guest could then name any of the user's. */
#include "session/registries.h"

#include "base/program.h"
#include "base/text.h"
#include "net/compose.h"
#include "net/mirrors.h"
#include "net/secret.h"
#include "project/loops.h"
#include "project/mixed/nearby.h"
#include "project/mixed/outline.h"

#define MAX_LOGINS 32
/* Also as in npm's "//HOST/PATH/:NAME". The groups are a plain scheme, HOST/PATH, and HOST. */
#define URL                                                                                        \
  "(?: \\A | (http): | https: ) // (?:[^/\\s\"']*@)?"                                              \
  "( ( (?:[\\w.-]++|\\[[\\w:]++\\]) (?::\\d++)?+ ) (?:/[\\w.~%@/-]*[\\w.~%@-])? )"                 \
  "/? (?= :\\w++\\z | [\\s\"'] | \\z )"
#define LOGIN_NAMES "(?:\\A|:) (?:_authToken|_auth|_password|npmAuthToken|npmAuthIdent) \\z"

typedef struct
{
  VmctlNetwork *network;
  GString *npm; /* Settings for the whole of the guest. */
  GString *yarn;
  guint count;
} Logins;

typedef struct
{
  const VmctlNearbyFile *file;
  const VmctlToken *token;
  const VmctlPart *part;
} Login;

/* A guest may have written the file, to get a key of its own past the check for foreign ones. */
static gboolean
is_for_own_keys (const VmctlNetwork *network, const VmctlRule *rule)
{
  g_autofree char *host = vmctl_rule_host (rule);
  g_autofree char *text = vmctl_rule_print (rule);
  gboolean is_watched = FALSE;
  gboolean is_registry = FALSE;

  VMCTL_FOREACH (VmctlDestination, watched, network->gateway.watched)
    is_watched |= g_str_equal (watched->host, host)
                  && watched->port == (rule->port != 0 ? rule->port : VMCTL_HTTPS_PORT);
  VMCTL_FOREACH (VmctlSecret, secret, network->secrets)
    is_registry |= secret->use == VMCTL_SECRET_FOR_READING
                   && g_strv_contains ((const char *const *) secret->hosts, text);
  return is_watched && !is_registry;
}

static gboolean
has_secret (const VmctlNetwork *network, const char *stand_in, const char *host)
{
  VMCTL_FOREACH (VmctlSecret, secret, network->secrets)
    if (g_str_equal (secret->stand_in, stand_in) && g_strcmp0 (secret->hosts[0], host) == 0)
      return TRUE;
  return FALSE;
}

/* Where git tracks the file, the guest's has no stand-in, so its tools also get one from their
 * machine-wide settings. */
static void
tell_tools (Logins *logins, const Login *login, const char *place)
{
  static GRegex *names;
  const char *colon = strrchr (login->part->name, ':');
  const char *name = colon != NULL ? colon + 1 : login->part->name;

  if (!g_regex_match (vmctl_tokens_regex (&names, LOGIN_NAMES), name, 0, NULL))
    return;
  if (*name == '_')
    g_string_append_printf (logins->npm, "\n//%s/:%s=%s", place, name, login->token->shown);
  else
    g_string_append_printf (logins->yarn, "  \"//%s\":\n    %s: \"%s\"\n", place, name,
                            login->token->shown);
}

static void
leave_out (Logins *logins, const Login *login, const char *host, const char *reason)
{
  g_autofree char *notice = g_strdup_printf ("the login for %s in %s is left out, since %s", host,
                                             login->file->path, reason);

  vmctl_strv_add (&logins->network->notices, notice);
}

/* Sends the login to the host of the first URL in @text. FALSE if there is none. */
static gboolean
add_login (Logins *logins, const Login *login, const char *text)
{
  static GRegex *url;
  g_autoptr (GMatchInfo) match = NULL;
  VmctlRule rule;

  if (!g_regex_match (vmctl_tokens_regex (&url, URL), text, 0, &match))
    return strstr (text, "//") != NULL;

  g_autofree char *plain = g_match_info_fetch (match, 1);
  g_autofree char *place = g_match_info_fetch (match, 2);
  g_autofree char *authority = g_match_info_fetch (match, 3);
  g_autofree char *value = vmctl_secret_clean_value (login->token->value, NULL);

  if (value == NULL || !vmctl_rule_parse (authority, &rule, NULL)
      || !vmctl_rule_is_one_host (&rule))
    return TRUE;
  if (rule.port == VMCTL_HTTPS_PORT)
    rule.port = 0;

  g_autofree char *host = vmctl_rule_print (&rule);
  g_autofree char *from = g_strconcat ("the project's ", login->file->path, NULL);

  if (has_secret (logins->network, login->token->stand_in, host))
    return TRUE;
  if ((*plain != '\0' || rule.port == VMCTL_HTTP_PORT)
      && !g_str_equal (rule.name, VMCTL_HOST_LOOPBACK))
    leave_out (logins, login, host, "it would travel over plain HTTP");
  else if (is_for_own_keys (logins->network, &rule))
    leave_out (logins, login, host, "the session has a key of its own for that host");
  else if (logins->count++ < MAX_LOGINS)
    {
      /* A token for a registry can often publish there too. */
      vmctl_network_add_secret (logins->network,
                                &(VmctlSecret){ "a registry's login", value, login->token->stand_in,
                                                VMCTL_SECRET_FOR_READING, (GStrv) VMCTL_ARGV (host),
                                                from });
      tell_tools (logins, login, place);
    }
  return TRUE;
}

static const char *
find_registry (const VmctlPart *scope)
{
  for (const char *const *name = VMCTL_ARGV ("npmRegistryServer", "registry", "url"); *name != NULL;
       name++)
    if (vmctl_part_child (scope, *name) != NULL)
      return vmctl_part_child (scope, *name)->value;
  return scope->parent != NULL ? find_registry (scope->parent) : NULL;
}

/* Yarn gives its default login to each scope that has none of its own. */
static void
add_yarn_scopes (Logins *logins, const Login *login)
{
  const VmctlPart *scopes = vmctl_part_child (login->part->parent, "npmScopes");

  for (const VmctlPart *scope = scopes != NULL ? scopes->first : NULL; scope != NULL;
       scope = scope->next)
    if (vmctl_part_child (scope, "npmAuthToken") == NULL
        && vmctl_part_child (scope, "npmAuthIdent") == NULL && find_registry (scope) != NULL)
      add_login (logins, login, find_registry (scope));
}

/* The registry is named by the setting itself, by its scope, or by a setting beside it. */
static void
place_login (Logins *logins, const Login *login)
{
  static GRegex *names;
  static GRegex *registries;
  const VmctlPart *part = login->part;

  if (part->is_comment || part->parent == NULL)
    return;
  if (!g_regex_match (vmctl_tokens_regex (&names, LOGIN_NAMES "| \\A (?:token|password) \\z"),
                      part->name, 0, NULL))
    {
      if (vmctl_part_is_under (part, vmctl_tokens_regex (&registries, "registry | \\A\\[install")))
        add_login (logins, login, part->value);
      return;
    }
  if (add_login (logins, login, part->name) || add_login (logins, login, part->parent->name))
    return;

  const char *registry = find_registry (part->parent);

  if (registry != NULL)
    add_login (logins, login, registry);
  else
    leave_out (logins, login, "the default registry",
               "no setting there gives that registry's address");
  if (g_str_has_prefix (part->name, "npm"))
    add_yarn_scopes (logins, login);
}

void
vmctl_registries_apply (const VmctlShare *share, VmctlNetwork *network)
{
  g_autoptr (GPtrArray) files =
      network->keys != VMCTL_KEYS_OWN_ONLY ? vmctl_nearby_list (share) : g_ptr_array_new ();
  g_autoptr (GString) npm = g_string_new (NULL);
  g_autoptr (GString) yarn = g_string_new (NULL);
  Logins logins = { network, npm, yarn };

  VMCTL_FOREACH (const VmctlNearbyFile, file, files)
    {
      g_autofree char *name = g_path_get_basename (file->path);
      g_autoptr (VmctlOutline) outline = vmctl_outline_new (file->cleaned->text);

      if (g_strv_contains (vmctl_nearby_registry_files, name))
        VMCTL_FOREACH_ELEMENT (const VmctlToken, token, file->cleaned->tokens)
          place_login (&logins, &(Login){ file, token, vmctl_outline_at (outline, token->at) });
    }
  if (npm->len > 0)
    vmctl_network_add_npm_settings (network, g_string_append_c (npm, '\n')->str, TRUE);
  if (yarn->len > 0)
    vmctl_network_add_yarn_settings (network, g_string_prepend (yarn, "npmRegistries:\n")->str,
                                     TRUE);
}

void
vmctl_registries_note_mirrors (VmctlShare *share, const VmctlNetwork *network, VmctlLayer *template)
{
  g_auto (GStrv) defaults = vmctl_template_mirrors (template, VMCTL_NPM);
  VmctlRule rule;

  for (GStrv url = defaults; *url != NULL; url++)
    {
      g_autoptr (GUri) parsed = g_uri_parse (*url, G_URI_FLAGS_NONE, NULL);

      if (parsed != NULL && g_uri_get_host (parsed) != NULL)
        vmctl_strv_add (&share->mirrors, g_uri_get_host (parsed));
    }
  VMCTL_FOREACH (const VmctlPolicyRule, given, network->gateway.rules)
    if (given->trusted && !given->deny && vmctl_rule_parse (given->rule, &rule, NULL))
      {
        g_autofree char *host = vmctl_rule_host (&rule);
        g_autofree char *with_port = g_strdup_printf ("%s:%u", host, rule.port);

        vmctl_strv_add (&share->mirrors, host);
        vmctl_strv_add (&share->mirrors, with_port);
      }
}
