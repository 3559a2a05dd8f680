/* The registries that a recipe names. */
#include "container/registries.h"

#include "base/error.h"
#include "base/program.h"
#include "base/text.h"
#include "net/rule.h"

/* The grammar of Docker's references. The group is the registry. */
#define PART "[a-z0-9]++(?:(?:[._]|__|-++)[a-z0-9]++)*+"
#define REFERENCE                                                                                  \
  "^(?:(localhost(?::\\d+)?|[\\w-]++(?:(?:\\.[\\w-]++)++(?::\\d+)?|:\\d+))/)?" PART "(?:/" PART    \
  ")*+(?::\\w[\\w.-]{0,127})?(?:@[a-z0-9]+:[0-9a-f]{32,})?\\z"
#define MAX_REFERENCE 1000
#define DOWNLOAD "GET,HEAD "
/* What steps and features commonly install from. */
#define PACKAGE_PRESETS                                                                            \
  "@apt", "@npm", "@pip", "@go", "@cargo", "@gems", "@maven", "@gradle", "@github-read",           \
      "@installers"

/* A registry that has its tokens or its layers elsewhere. */
typedef struct
{
  const char *pattern;
  const char *rules[3];
  const char *login_hosts[4];
} Known;

static const Known known[] = {
  { VMCTL_DOCKER_HUB,
    { "@docker" },
    { "registry-1.docker.io", "index.docker.io", "auth.docker.io" } },
  { "ghcr.io", { "@docker" } },
  { "quay.io", { "@docker" } },
  { "mcr.microsoft.com", { "@docker" } },
  { "registry.gitlab.com",
    { DOWNLOAD "gitlab.com/jwt/auth", DOWNLOAD "cdn.registry.gitlab-static.net" },
    { "gitlab.com" } },
  { "*gcr.io", { DOWNLOAD "storage.googleapis.com" } },
  { "registry.k8s.io", { DOWNLOAD "*.pkg.dev", DOWNLOAD "*.amazonaws.com/containers/images/**" } },
  { "public.ecr.aws", { DOWNLOAD "*.cloudfront.net" } },
  { "*.dkr.ecr.*.amazonaws.com", { DOWNLOAD "*.amazonaws.com" } },
  { "*.azurecr.io", { DOWNLOAD "*.data.azurecr.io", DOWNLOAD "*.blob.core.windows.net" } },
};

static const Known *
find_known (const char *registry)
{
  static const Known ordinary;

  for (gsize i = 0; i < G_N_ELEMENTS (known); i++)
    if (g_pattern_match_simple (known[i].pattern, registry))
      return &known[i];
  return &ordinary;
}

static gboolean
is_one_host (const char *text)
{
  VmctlRule rule;

  return vmctl_rule_parse (text, &rule, NULL) && vmctl_rule_is_one_host (&rule);
}

gboolean
vmctl_registry_is_local (const char *registry)
{
  return g_regex_match_simple ("^(localhost|127\\.[\\d.]+|" VMCTL_HOST_LOOPBACK ")(:|$)", registry,
                               0, 0);
}

char *
vmctl_registry_from_guest (const char *registry)
{
  return vmctl_registry_is_local (registry)
             ? g_strconcat (VMCTL_HOST_LOOPBACK, strchrnul (registry, ':'), NULL)
             : g_strdup (registry);
}

char *
vmctl_registry_of (const char *name)
{
  static GRegex *reference;
  g_autoptr (GMatchInfo) match = NULL;

  if (g_once_init_enter (&reference))
    g_once_init_leave (&reference, g_regex_new (REFERENCE, G_REGEX_RAW, 0, NULL));
  if (strlen (name) > MAX_REFERENCE || !g_regex_match (reference, name, 0, &match))
    return NULL;

  g_autofree char *given = g_match_info_fetch (match, 1);
  g_autofree char *host = g_ascii_strdown (given != NULL ? given : "", -1);
  g_autofree char *reached = vmctl_registry_from_guest (host);

  if (g_strv_contains (VMCTL_ARGV ("", "index.docker.io", "registry-1.docker.io"), host))
    return g_strdup (VMCTL_DOCKER_HUB);
  return is_one_host (reached) ? g_steal_pointer (&host) : NULL;
}

gboolean
vmctl_check_image (const char *name, GError **error)
{
  g_autofree char *registry = vmctl_registry_of (name);

  return registry != NULL || *name == '\0'
         || vmctl_fail (
             error, INVALID_ARGUMENT,
             "'%s' is not an image's name\nWrite it as for `docker pull`, like node:22 or "
             "ghcr.io/acme/dev:1.",
             name);
}

GStrv
vmctl_registry_list_login_hosts (const char *registry)
{
  g_autoptr (GStrvBuilder) hosts = g_strv_builder_new ();
  g_autofree char *reached = vmctl_registry_from_guest (registry);

  g_strv_builder_add (hosts, reached);
  g_strv_builder_addv (hosts, (const char **) find_known (registry)->login_hosts);
  return g_strv_builder_end (hosts);
}

/* A token endpoint may be one path of a forge, where the same login opens the user's repositories.
 */
const char *
vmctl_registry_get_login_rule (const char *registry, const char *host)
{
  g_autofree char *start = g_strconcat (DOWNLOAD, host, "/", NULL);

  for (const char *const *rule = find_known (registry)->rules; *rule != NULL; rule++)
    if (g_str_has_prefix (*rule, start))
      return *rule;
  return host;
}

void
vmctl_registries_add_image (VmctlContainerRecipe *recipe, const char *name)
{
  g_autofree char *registry = vmctl_registry_of (name);

  if (registry == NULL || g_str_equal (name, "scratch"))
    return;
  vmctl_container_recipe_add (recipe, &recipe->images, name);
  vmctl_container_recipe_add (recipe, &recipe->registries, registry);
}

void
vmctl_registries_add_feature (VmctlContainerRecipe *recipe, const char *name)
{
  g_autofree char *lower = g_ascii_strdown (name, -1);
  g_autofree char *registry = vmctl_registry_of (lower);

  vmctl_registries_add_url (recipe, name);
  /* An old feature has only a name, and is now in GitHub's registry. */
  if (registry != NULL)
    vmctl_container_recipe_add (
        recipe, &recipe->registries,
        g_str_equal (registry, VMCTL_DOCKER_HUB) && strchr (name, '/') == NULL ? "ghcr.io"
                                                                               : registry);
}

void
vmctl_registries_add_url (VmctlContainerRecipe *recipe, const char *url)
{
  g_autoptr (GUri) uri =
      g_str_has_prefix (url, "http") ? g_uri_parse (url, G_URI_FLAGS_PARSE_RELAXED, NULL) : NULL;
  g_autofree char *host =
      uri != NULL && g_uri_get_host (uri) != NULL
          ? vmctl_host_with_port (g_uri_get_host (uri), (guint16) MAX (g_uri_get_port (uri), 0))
          : NULL;

  if (host != NULL && is_one_host (host))
    vmctl_container_recipe_add (recipe, &recipe->downloads, host);
}

static void
add_rule (GStrv *rules, const char *rule)
{
  if (!g_strv_contains ((const char *const *) *rules, rule))
    vmctl_strv_add (rules, rule);
}

/* Only the user opens an address to a build, or this computer: a project's files name only names.
 */
static void
add_downloads (const VmctlContainerRecipe *recipe, GStrv *rules, const char *host)
{
  g_autofree char *reached = vmctl_registry_from_guest (host);
  g_autofree char *text = g_strconcat (DOWNLOAD, reached, NULL);
  VmctlRule rule;

  if (vmctl_rule_parse (text, &rule, NULL)
      && (recipe->project == NULL
          || (rule.kind == VMCTL_RULE_HOST && !vmctl_registry_is_local (host))))
    add_rule (rules, text);
}

GStrv
vmctl_registries_list_rules (const VmctlContainerRecipe *recipe)
{
  GStrv rules = g_new0 (char *, 1);

  for (GStrv registry = recipe->registries; *registry != NULL; registry++)
    {
      const char *const *more = find_known (*registry)->rules;

      if (*more == NULL || **more != '@')
        add_downloads (recipe, &rules, *registry);
      for (; *more != NULL; more++)
        add_rule (&rules, *more);
    }
  for (GStrv host = recipe->downloads; *host != NULL; host++)
    add_downloads (recipe, &rules, *host);
  for (const char *const *preset = VMCTL_ARGV (PACKAGE_PRESETS);
       recipe->project != NULL && *preset != NULL; preset++)
    add_rule (&rules, *preset);
  return rules;
}
