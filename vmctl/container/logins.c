/* The logins for a build's registries. */
#include "container/logins.h"

#include "base/files.h"
#include "base/text.h"
#include "container/document.h"
#include "container/registries.h"
#include "net/secret.h"

#define HUB_KEY "https://index.docker.io/v1/"
/* The user's name that stands for a token that is exchanged in a request's body. */
#define IDENTITY_TOKEN "<token>"

static char *
config_path (void)
{
  const char *folder = g_getenv ("DOCKER_CONFIG");

  return folder != NULL && *folder != '\0' ? vmctl_path (folder, "config.json")
                                           : vmctl_path (g_get_home_dir (), ".docker/config.json");
}

char *
vmctl_registry_login_key (const char *registry)
{
  return g_str_equal (registry, VMCTL_DOCKER_HUB) ? g_strdup (HUB_KEY)
                                                  : vmctl_registry_from_guest (registry);
}

/* The key of @entries that is for @registry. Docker takes one with a scheme and a path too. */
static char *
find_key (JsonObject *entries, const char *registry)
{
  g_auto (GStrv) keys = vmctl_document_keys (entries);

  for (GStrv key = keys; *key != NULL; key++)
    {
      const char *host = strstr (*key, "://") != NULL ? strstr (*key, "://") + 3 : *key;
      g_autofree char *image = g_strdup_printf ("%.*s/x", (int) strcspn (host, "/"), host);
      g_autofree char *named = strpbrk (image, ".:") != NULL ? vmctl_registry_of (image) : NULL;

      if (g_strcmp0 (named, registry) == 0)
        return g_strdup (*key);
    }
  return NULL;
}

/* NULL unless @text is the Base64 of USER:PASSWORD. */
static char *
decode_login (const char *text)
{
  gsize size = 0;
  g_autofree guchar *bytes = g_base64_decode (text, &size);
  g_autofree char *login = g_strndup ((const char *) bytes, size);
  g_autofree char *again = g_base64_encode (bytes, size);

  return login != NULL && strlen (login) == size && g_utf8_validate (login, -1, NULL)
                 && strchr (login, ':') != NULL && g_str_has_prefix (again, text)
             ? g_steal_pointer (&login)
             : NULL;
}

static char *
join_login (JsonObject *object, const char *user_key, const char *password_key)
{
  const char *user = vmctl_document_text (object, user_key);
  const char *password = vmctl_document_text (object, password_key);

  return user != NULL && password != NULL && *password != '\0'
             ? g_strconcat (user, ":", password, NULL)
             : NULL;
}

/* The helper is the user's own program, and is told nothing but the registry's name. */
static char *
ask_helper (const char *program, const char *server, GCancellable *cancellable)
{
  g_autoptr (GSubprocessLauncher) launcher =
      g_subprocess_launcher_new (G_SUBPROCESS_FLAGS_STDIN_PIPE | G_SUBPROCESS_FLAGS_STDOUT_PIPE
                                 | G_SUBPROCESS_FLAGS_STDERR_SILENCE);
  g_autofree char *output = NULL;

  g_subprocess_launcher_set_cwd (launcher, "/");

  g_autoptr (GSubprocess) helper =
      g_subprocess_launcher_spawn (launcher, NULL, program, "get", NULL);

  if (helper == NULL)
    return NULL;
  if (!g_subprocess_communicate_utf8 (helper, server, cancellable, &output, NULL, NULL))
    {
      g_subprocess_force_exit (helper);
      return NULL;
    }

  g_autoptr (JsonObject) answer = vmctl_json_parse (output, strlen (output), NULL);

  return join_login (answer, "Username", "Secret");
}

/* Gives USER:PASSWORD. Replaces *@from if a helper had it. */
static char *
find_docker_login (JsonObject *config, const char *registry, char **from, GCancellable *cancellable)
{
  JsonObject *helpers = vmctl_document_object (config, "credHelpers");
  JsonObject *auths = vmctl_document_object (config, "auths");
  g_autofree char *helper_key = find_key (helpers, registry);
  g_autofree char *key = find_key (auths, registry);
  const char *helper = helper_key != NULL ? vmctl_document_text (helpers, helper_key)
                                          : vmctl_document_text (config, "credsStore");
  g_autofree char *program = g_strconcat ("docker-credential-", helper, NULL);
  const char *server = key != NULL                                ? key
                       : g_str_equal (registry, VMCTL_DOCKER_HUB) ? HUB_KEY
                                                                  : registry;
  char *login =
      helper != NULL && *helper != '\0' ? ask_helper (program, server, cancellable) : NULL;

  if (login != NULL)
    {
      g_free (*from);
      *from = g_steal_pointer (&program);
      return login;
    }

  JsonObject *entry = key != NULL ? vmctl_document_object (auths, key) : NULL;
  const char *auth = vmctl_document_text (entry, "auth");

  if (vmctl_document_text (entry, "identitytoken") != NULL)
    return g_strdup (IDENTITY_TOKEN ":");
  return auth != NULL && *auth != '\0' ? decode_login (auth)
                                       : join_login (entry, "username", "password");
}

static const VmctlSecret *
find_secret (const VmctlContainerRecipe *recipe, GStrv hosts)
{
  VMCTL_FOREACH (const VmctlSecret, secret, recipe->secrets)
    for (GStrv host = secret->hosts; *host != NULL; host++)
      {
        g_autofree char *bare =
            g_strndup (*host, strlen (*host) - (g_str_has_suffix (*host, ":443") ? 4 : 0));

        /* A secret for the token endpoint alone, such as a forge's, is not meant for its registry.
         */
        if (g_str_equal (bare, *hosts)
            || (g_str_equal (*hosts, VMCTL_DOCKER_HUB)
                && g_strv_contains ((const char *const *) hosts, bare)))
          return secret;
      }
  return NULL;
}

/* A secret is USER:PASSWORD, the Base64 of that, or a token that goes with any user's name. */
static char *
login_of_secret (const VmctlSecret *secret)
{
  char *decoded = decode_login (secret->value);

  return decoded != NULL
             ? decoded
             : g_strconcat (strchr (secret->value, ':') != NULL ? "" : "token:", secret->value,
                            NULL);
}

/* Gives the stand-in as Docker stores a login, or NULL if there is none. */
static char *
add_login (const VmctlContainerRecipe *recipe, VmctlNetwork *network, JsonObject *config,
           const char *registry, GCancellable *cancellable)
{
  g_auto (GStrv) hosts = vmctl_registry_list_login_hosts (registry);
  const VmctlSecret *secret = find_secret (recipe, hosts);
  g_autofree char *from = secret != NULL ? g_strdup (secret->from) : config_path ();
  g_autofree char *found = secret != NULL
                               ? login_of_secret (secret)
                               : find_docker_login (config, registry, &from, cancellable);
  g_autofree char *login = found != NULL ? vmctl_secret_clean_value (found, NULL) : NULL;
  g_autofree char *name = g_strdup_printf ("the login for %s", registry);

  if (login == NULL)
    return NULL;
  if (g_str_has_prefix (login, IDENTITY_TOKEN ":"))
    {
      g_autofree char *notice = g_strdup_printf (
          "%s is left out, since it is an identity token, which goes in no header; give "
          "USER:PASSWORD with --secret NAME@%s",
          name, *hosts);

      vmctl_strv_add (&network->notices, notice);
      return NULL;
    }
  for (GStrv host = secret != NULL ? secret->hosts : NULL; host != NULL && *host != NULL; host++)
    if (!g_strv_contains ((const char *const *) hosts, *host))
      vmctl_strv_add (&hosts, *host);

  /* The user's name may be the secret part, so the stand-in is for the whole of the login. */
  g_autofree char *stand_in = vmctl_secret_make_stand_in (login);
  g_auto (GStrv) rules = NULL;

  for (GStrv host = hosts; *host != NULL; host++)
    vmctl_strv_add (&rules, vmctl_registry_get_login_rule (registry, *host));
  stand_in[strlen (stand_in) / 2] = ':';
  vmctl_network_add_secret (network,
                            &(VmctlSecret){ name, login, stand_in, VMCTL_SECRET_FOR_READING, hosts,
                                            from, .rules = rules });
  return g_base64_encode ((const guchar *) stand_in, strlen (stand_in));
}

JsonObject *
vmctl_registry_logins_add (const VmctlContainerRecipe *recipe, VmctlNetwork *network,
                           GCancellable *cancellable)
{
  g_autofree char *path = config_path ();
  g_autofree char *text = vmctl_read_text (path, NULL);
  g_autoptr (JsonObject) config =
      text != NULL ? vmctl_json_parse (text, strlen (text), NULL) : NULL;
  JsonObject *logins = json_object_new ();

  if (config == NULL && g_file_test (path, G_FILE_TEST_EXISTS))
    {
      g_autofree char *notice =
          g_strdup_printf ("%s can't be read as JSON, so its logins are left out", path);

      vmctl_strv_add (&network->notices, notice);
    }
  for (GStrv registry = recipe->registries; *registry != NULL; registry++)
    {
      g_autofree char *auth = add_login (recipe, network, config, *registry, cancellable);
      g_autofree char *key = vmctl_registry_login_key (*registry);

      if (auth != NULL)
        json_object_set_string_member (logins, key, auth);
    }
  return logins;
}
