/* Lets a guest download from the package mirrors that the host uses. */
#include "net/mirrors.h"

#include "base/error.h"
#include "base/files.h"
#include "base/program.h"
#include "base/text.h"
#include "net/compose.h"
#include "net/secret.h"
#include "net/url-path.h"

#define NPM_SECURITY "/-/npm/v1/security/"

/* What is known of a tool's public servers, beside those that the template names. Settings that
 * name one of a list get all of it, since an index keeps its files on another host. */
typedef struct
{
  const char *urls[3];
  const char *old_urls[4];  /* These redirect to the first list. */
  const char *test_urls[3]; /* These are used only where a setting names them. */
  const char *advice;       /* For a tool that needs the template to name its server. */
} PublicServers;

static const PublicServers public_servers[] = {
  [VMCTL_APT] = { .advice = "Use a template with apt sources, or allow a mirror's host by name." },
  [VMCTL_NPM] = { { "https://registry.yarnpkg.com/" },
                  .advice = "Set 'registry' in your ~/.npmrc, or use a template that has npm." },
  [VMCTL_PIP] = { { "https://pypi.org/simple", "https://files.pythonhosted.org" },
                  { "https://pypi.python.org", "https://www.pypi.org", "https://pypi.io" },
                  { "https://test.pypi.org/simple", "https://test-files.pythonhosted.org" } },
  [VMCTL_GO] = { { "https://proxy.golang.org" } },
};

typedef enum
{
  FROM_USER,  /* The user's settings, or a template built from them. Any address will do. */
  FROM_VMCTL, /* A public server, which must be at a public address. */
  FROM_IMAGE, /* An imported image: a public name, and none of the user's logins. */
} Source;

typedef struct
{
  VmctlNetwork *network;
  const VmctlPolicyRule *origin;
  VmctlPackageTool tool;
  GPtrArray *mirrors;
  GHashTable *stand_ins; /* By authority, path and login, which several settings may repeat. */
  const char *variable;  /* Only for a toolchain's mirror: the one that names it. */
} Setup;

static void
free_mirror (VmctlMirror *mirror)
{
  g_free (mirror->authority);
  g_free (mirror->path);
  g_free (mirror->stand_in);
  g_free (mirror);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (VmctlMirror, free_mirror)

/* Also gives the mirror's host as a @rule. NULL if @url is no web address of one host. */
static VmctlMirror *
parse_mirror (const char *url, VmctlRule *rule)
{
  g_autoptr (GUri) uri = g_uri_parse (
      url, G_URI_FLAGS_PARSE_RELAXED | G_URI_FLAGS_ENCODED | G_URI_FLAGS_SCHEME_NORMALIZE, NULL);

  if (uri == NULL || g_uri_get_host (uri) == NULL
      || !g_strv_contains (VMCTL_ARGV ("http", "https"), g_uri_get_scheme (uri)))
    return NULL;

  gboolean is_plain = g_str_equal (g_uri_get_scheme (uri), "http");
  int port = g_uri_get_port (uri);
  gboolean is_usual_port = port < 0 || port == (is_plain ? VMCTL_HTTP_PORT : VMCTL_HTTPS_PORT);
  g_autofree char *authority = vmctl_host_with_port (vmctl_host_from_guest (g_uri_get_host (uri)),
                                                     is_usual_port ? 0 : (guint16) port);

  if (!vmctl_rule_parse (authority, rule, NULL) || !vmctl_rule_is_one_host (rule))
    return NULL;

  /* The path goes between quotes in the guest's settings. */
  VmctlMirror mirror = { vmctl_rule_print (rule),
                         g_uri_escape_string (g_uri_get_path (uri),
                                              G_URI_RESERVED_CHARS_ALLOWED_IN_PATH "%", FALSE),
                         is_plain };

  return g_memdup2 (&mirror, sizeof mirror);
}

/* The whole paths that audits are posted to. A pattern would also match calls of a registry's own
 * API, such as Artifactory's for copying, which end in a path of the caller's choice. */
static GStrv
list_audits (const Setup *setup, const VmctlMirror *mirror)
{
  g_autoptr (GStrvBuilder) paths = g_strv_builder_new ();

  for (const char *const *end = VMCTL_ARGV ("advisories/bulk", "audits", "audits/quick");
       setup->tool == VMCTL_NPM && *end != NULL; end++)
    {
      g_autofree char *path = g_strconcat (mirror->path, NPM_SECURITY, *end, NULL);
      g_autofree char *normal = vmctl_url_path_normalize (path);

      if (normal != NULL)
        g_strv_builder_add (paths, normal);
    }
  return g_strv_builder_end (paths);
}

/* The user's name may be the secret part, so the stand-in is for the whole of USER:PASSWORD. */
static void
add_login (Setup *setup, VmctlMirror *mirror, const char *url, GStrv audits)
{
  g_autoptr (VmctlMirrorLogin) login = vmctl_mirror_login_find (setup->tool, url);
  g_autofree char *value = login != NULL ? vmctl_secret_clean_value (login->value, NULL) : NULL;

  if (value == NULL)
    return;
  if (mirror->is_plain
      && !g_regex_match_simple ("^" VMCTL_HOST_LOOPBACK "(:|$)", mirror->authority, 0, 0))
    {
      g_autofree char *notice = g_strdup_printf (
          "the login for the mirror %s is left out, since it would travel over plain HTTP",
          mirror->authority);

      vmctl_strv_add (&setup->network->notices, notice);
      return;
    }

  g_autofree char *key = g_strjoin (" ", mirror->authority, mirror->path, value, NULL);
  g_autofree char *name =
      setup->variable != NULL
          ? g_strdup ("a mirror's login")
          : g_strdup_printf ("the %s mirror's login", vmctl_package_tools[setup->tool]);

  if (setup->variable != NULL && !g_path_is_absolute (login->from))
    {
      g_free (login->from);
      login->from = g_strconcat ("$", setup->variable, NULL);
    }
  mirror->is_token = login->is_token;
  mirror->stand_in = g_strdup (g_hash_table_lookup (setup->stand_ins, key));
  if (mirror->stand_in != NULL)
    return;
  mirror->stand_in = vmctl_secret_make_stand_in (value);
  if (!login->is_token)
    mirror->stand_in[strlen (mirror->stand_in) / 2] = ':';
  g_hash_table_insert (setup->stand_ins, g_steal_pointer (&key), mirror->stand_in);
  /* A token for a registry can often publish there too. */
  vmctl_network_add_secret (setup->network,
                            &(VmctlSecret){ name, value, mirror->stand_in, VMCTL_SECRET_FOR_READING,
                                            (GStrv) VMCTL_ARGV (mirror->authority), login->from,
                                            audits });
}

/* Allows the mirror at @url, and gives it; NULL if it can't be one. */
static VmctlMirror *
add_mirror (Setup *setup, const char *url, Source source)
{
  VmctlRule rule;
  g_autoptr (VmctlMirror) mirror = parse_mirror (url, &rule);

  if (mirror == NULL
      || (source == FROM_IMAGE
          && (rule.kind != VMCTL_RULE_HOST || g_str_equal (rule.name, VMCTL_HOST_LOOPBACK))))
    return NULL;

  g_auto (GStrv) audits = setup->origin->deny ? g_new0 (char *, 1) : list_audits (setup, mirror);

  vmctl_network_add_downloads (setup->network, setup->origin, &rule, source == FROM_USER);
  rule.methods = vmctl_rule_method_bit ("POST");
  for (GStrv audit = audits; *audit != NULL; audit++)
    {
      g_autofree char *pattern = vmctl_url_path_to_pattern (*audit);

      if (g_strlcpy (rule.path, pattern, sizeof rule.path) < sizeof rule.path)
        vmctl_network_add_entry (setup->network, setup->origin, &rule, FALSE);
    }
  if (!setup->origin->deny && source != FROM_IMAGE)
    add_login (setup, mirror, url, audits);
  g_ptr_array_add (setup->mirrors, mirror);
  return g_steal_pointer (&mirror);
}

char *
vmctl_network_add_download_mirror (VmctlNetwork *network, const VmctlPolicyRule *origin,
                                   const char *url)
{
  g_autoptr (GPtrArray) mirrors = g_ptr_array_new_with_free_func ((GDestroyNotify) free_mirror);
  g_autoptr (GHashTable) stand_ins = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  /* As for Go, the login is in the URL or in ~/.netrc. */
  Setup setup = { network, origin, VMCTL_GO, mirrors, stand_ins, origin->written };
  VmctlMirror *mirror = add_mirror (&setup, url, FROM_USER);

  if (mirror == NULL)
    return NULL;
  return g_strdup_printf ("%s://%s%s%s%.*s", mirror->is_plain ? "http" : "https",
                          mirror->stand_in != NULL ? mirror->stand_in : "",
                          mirror->stand_in != NULL ? "@" : "", mirror->authority,
                          (int) strlen (mirror->path) - g_str_has_suffix (mirror->path, "/"),
                          mirror->path);
}

/* Marks the mirrors so far that are at the host of one of @urls, and tells whether there is one. */
static gboolean
mark_public (Setup *setup, const char *const *urls)
{
  gboolean found = FALSE;
  VmctlRule rule;

  for (; *urls != NULL; urls++)
    {
      g_autoptr (VmctlMirror) public = parse_mirror (*urls, &rule);

      VMCTL_FOREACH (VmctlMirror, mirror, setup->mirrors)
        if (public != NULL && g_str_equal (mirror->authority, public->authority))
          found = mirror->is_public = TRUE;
    }
  return found;
}

static gboolean
has_mirror (const Setup *setup, const char *url)
{
  VmctlRule rule;
  g_autoptr (VmctlMirror) wanted = parse_mirror (url, &rule);

  VMCTL_FOREACH (VmctlMirror, mirror, setup->mirrors)
    if (wanted != NULL && g_str_equal (mirror->authority, wanted->authority)
        && g_str_equal (mirror->path, wanted->path))
      return TRUE;
  return FALSE;
}

static void
add_public (Setup *setup, const char *const *urls, Source source)
{
  for (; *urls != NULL; urls++)
    if (!has_mirror (setup, *urls))
      add_mirror (setup, *urls, source);
}

/* The template's file has a line "TOOL URL" for each mirror that its own tools would use. */
GStrv
vmctl_template_mirrors (VmctlLayer *template, VmctlPackageTool tool)
{
  g_autofree char *path =
      template != NULL ? vmctl_layer_file (vmctl_layer_root (template), "mirrors.txt") : NULL;
  g_autofree char *text = path != NULL ? vmctl_read_text (path, NULL) : NULL;
  g_auto (GStrv) lines = g_strsplit (text != NULL ? text : "", "\n", -1);
  g_autofree char *start = g_strconcat (vmctl_package_tools[tool], " ", NULL);
  g_autoptr (GStrvBuilder) urls = g_strv_builder_new ();

  for (GStrv line = lines; *line != NULL; line++)
    if (g_str_has_prefix (*line, start))
      g_strv_builder_add (urls, *line + strlen (start));
  return g_strv_builder_end (urls);
}

/* Adds the servers that the tool uses by default, unless the host's settings replace them and name
 * none of them. FALSE if the tool itself is then left with no server. */
static gboolean
add_defaults (Setup *setup, VmctlLayer *template, gboolean is_replaced)
{
  g_auto (GStrv) listed = vmctl_template_mirrors (template, setup->tool);
  const char *const *urls = (const char *const *) listed;
  gboolean is_imported =
      template != NULL && vmctl_layer_root (template)->made->image_digest != NULL;
  const PublicServers *known = &public_servers[setup->tool];
  gboolean is_named = mark_public (setup, urls);

  is_named |= mark_public (setup, known->urls);
  is_named |= mark_public (setup, known->old_urls);
  if (mark_public (setup, known->test_urls))
    add_public (setup, known->test_urls, FROM_VMCTL);
  if (is_replaced && !is_named)
    return TRUE;
  add_public (setup, urls, is_imported ? FROM_IMAGE : FROM_USER);

  gboolean is_served = setup->mirrors->len > 0 || known->advice == NULL;

  setup->network->needs_template |= known->advice != NULL && !is_replaced;
  add_public (setup, known->urls, FROM_VMCTL);
  return is_served;
}

gboolean
vmctl_network_add_mirrors (VmctlNetwork *network, const VmctlPolicyRule *origin,
                           VmctlLayer *template, VmctlPackageTool tool, GError **error)
{
  g_autoptr (GPtrArray) settings = vmctl_host_mirrors (tool);
  g_autoptr (GPtrArray) mirrors = g_ptr_array_new_with_free_func ((GDestroyNotify) free_mirror);
  g_autoptr (GHashTable) stand_ins = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  Setup setup = { network, origin, tool, mirrors, stand_ins };
  gboolean is_replaced = FALSE;

  if (network->ignores_mirrors)
    {
      g_auto (GStrv) of_system = vmctl_system_mirrors (tool);

      add_public (&setup, (const char *const *) of_system, FROM_IMAGE);
      add_public (&setup, public_servers[tool].urls, FROM_IMAGE);
      return TRUE;
    }
  VMCTL_FOREACH (const VmctlMirrorSetting, setting, settings)
    {
      VmctlMirror *mirror = add_mirror (&setup, setting->url, FROM_USER);

      if (mirror == NULL)
        continue;
      mirror->setting = setting;
      is_replaced |= setting->role == VMCTL_MIRROR_DEFAULT;
    }
  if (!add_defaults (&setup, template, is_replaced) && template != NULL)
    return vmctl_fail (error, NOT_FOUND,
                       "%s stands for no host, since the template names no mirror for %s\n%s",
                       origin->written, vmctl_package_tools[tool], public_servers[tool].advice);
  if (!origin->deny)
    vmctl_network_add_mirror_settings (network, tool, mirrors);
  return TRUE;
}
