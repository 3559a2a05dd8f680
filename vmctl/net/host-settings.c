/* How the host itself reaches the network. */
#include "net/host-settings.h"

#include "base/error.h"
#include "base/files.h"
#include "base/program.h"
#include "base/text.h"

#include <glob.h>

#define PEM_BEGIN "-----BEGIN CERTIFICATE-----"
#define PEM_END "-----END CERTIFICATE-----"
#define PEM_LINE 64
#define MAX_BUNDLE (4 << 20)

const char *
vmctl_host_variable (char **env, const char *name)
{
  g_autofree char *upper = g_ascii_strup (name, -1);
  const char *value = g_environ_getenv (env, name);

  if (value == NULL || *value == '\0')
    value = g_environ_getenv (env, upper);
  return value != NULL && *value != '\0' ? value : NULL;
}

static gboolean
find_proxy (char **proxy, const char *name, char **env, GError **error)
{
  const char *value = vmctl_host_variable (env, name) != NULL
                          ? vmctl_host_variable (env, name)
                          : vmctl_host_variable (env, "all_proxy");

  if (value == NULL)
    return TRUE;

  g_autoptr (GString) url = g_string_new (value);

  if (strstr (value, "://") == NULL)
    g_string_prepend (url, "http://");
  /* Names are always left to the proxy, so these schemes all mean the same. */
  g_string_replace (url, "socks5h://", "socks5://", 1);
  g_string_replace (url, "socks://", "socks5://", 1);

  g_autoptr (GUri) uri = g_uri_parse (url->str, G_URI_FLAGS_HAS_PASSWORD, NULL);

  if (uri == NULL || g_uri_get_host (uri) == NULL || *g_uri_get_host (uri) == '\0'
      || !g_strv_contains (VMCTL_ARGV ("http", "socks5", "socks4", "socks4a"),
                           g_uri_get_scheme (uri)))
    return vmctl_fail (error, INVALID_ARGUMENT,
                       "can't use the proxy in $%s\nGive it as http://HOST:PORT or "
                       "socks5://HOST:PORT, or unset it.",
                       name);
  *proxy = g_strdup (url->str);
  return TRUE;
}

VmctlProxies *
vmctl_host_proxies (char **env, GError **error)
{
  g_autoptr (VmctlProxies) proxies = vmctl_proxies_new ();
  const char *no_proxy = vmctl_host_variable (env, "no_proxy");
  g_auto (GStrv) words = g_strsplit_set (no_proxy != NULL ? no_proxy : "", ", ", -1);

  if (g_strv_contains ((const char *const *) words, "*"))
    return g_steal_pointer (&proxies);
  for (GStrv word = words; *word != NULL; word++)
    if (**word != '\0')
      vmctl_strv_add (&proxies->exceptions, *word);
  return find_proxy (&proxies->http, "http_proxy", env, error)
                 && find_proxy (&proxies->https, "https_proxy", env, error)
             ? g_steal_pointer (&proxies)
             : NULL;
}

void
vmctl_collect_certificates (const char *pem, GHashTable *seen, GString *out)
{
  const char *end = NULL;

  while ((pem = strstr (pem, PEM_BEGIN)) != NULL && (end = strstr (pem, PEM_END)) != NULL)
    {
      GString *body = g_string_new (NULL);

      /* A block that was cut short would run on into whatever follows it, such as a key. */
      for (pem += strlen (PEM_BEGIN); pem < end && *pem != '-'; pem++)
        if (!g_ascii_isspace (*pem))
          g_string_append_c (body, *pem);

      gsize length = body->len;
      char *text = g_string_free (body, FALSE);

      if (!g_hash_table_add (seen, text) || pem < end || out == NULL)
        continue;
      g_string_append (out, PEM_BEGIN "\n");
      for (gsize at = 0; at < length; at += PEM_LINE)
        g_string_append_printf (out, "%.*s\n", PEM_LINE, text + at);
      g_string_append (out, PEM_END "\n");
    }
}

static void
collect_file (const char *path, GHashTable *seen, GString *out)
{
  g_autoptr (GString) pem = path != NULL ? vmctl_read_file (path, MAX_BUNDLE, NULL) : NULL;

  if (pem != NULL)
    vmctl_collect_certificates (pem->str, seen, out);
}

static void
collect_files (const char *pattern, GHashTable *seen, GString *out)
{
  glob_t found = { 0 };

  glob (pattern, GLOB_BRACE, NULL, &found);
  for (gsize i = 0; i < found.gl_pathc; i++)
    collect_file (found.gl_pathv[i], seen, out);
  globfree (&found);
}

char *
vmctl_host_extra_cas (void)
{
  g_autoptr (GHashTable) seen = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  GString *extra = g_string_new (NULL);

  /* The variables often name a whole bundle, of which the guest has most already. */
  if (g_getenv ("SSL_CERT_FILE") != NULL || g_getenv ("NODE_EXTRA_CA_CERTS") != NULL)
    collect_files ("/usr/share/ca-certificates/mozilla/*.crt", seen, NULL);
  collect_files ("/usr/local/share/ca-certificates/{,*/,*/*/}*.crt", seen, extra);
  collect_file (g_getenv ("SSL_CERT_FILE"), seen, extra);
  collect_file (g_getenv ("NODE_EXTRA_CA_CERTS"), seen, extra);
  return g_string_free (extra, FALSE);
}
