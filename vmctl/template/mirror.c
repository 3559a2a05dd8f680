/* Finds a Debian mirror, and how to reach it, in the host's own apt settings. */
#include "template/mirror.h"

#include "base/files.h"
#include "base/program.h"

#define RETRIES "Acquire::Retries \"3\";\n"

gboolean
vmctl_mirror_is_debian (const char *release)
{
  return g_regex_match_simple ("^Origin: Debian$", release, G_REGEX_MULTILINE | G_REGEX_RAW, 0);
}

char *
vmctl_mirror_filter_apt_conf (const char *dump)
{
  g_auto (GStrv) lines = g_strsplit (dump, "\n", -1);
  GString *conf = g_string_new (NULL);

  for (GStrv line = lines; *line != NULL; line++)
    if (g_regex_match_simple (
            "^Acquire::(https?::\\S+|Check-Valid-Until|Check-Date|ForceIPv[46]) \".+\";$", *line,
            G_REGEX_CASELESS, 0))
      g_string_append_printf (conf, "%s\n", *line);
  return g_string_free (conf, FALSE);
}

char *
vmctl_mirror_apt_conf (GCancellable *cancellable)
{
  g_autofree char *dump = vmctl_run_for_output (VMCTL_ARGV ("apt-config", "dump"), cancellable);
  g_autofree char *host = vmctl_mirror_filter_apt_conf (dump != NULL ? dump : "");
  const char *ca = g_getenv ("SSL_CERT_FILE");

  /* apt ignores that variable, so it is passed on. The host's own CaInfo comes later, and wins. */
  if (ca != NULL && g_path_is_absolute (ca) && strpbrk (ca, "\"\n") == NULL)
    return g_strdup_printf (RETRIES "Acquire::https::CaInfo \"%s\";\n%s", ca, host);
  return g_strconcat (RETRIES, host, NULL);
}

static gboolean
serves (const char *mirror, const char *suite, const char *scratch, GCancellable *cancellable)
{
  g_autofree char *url = g_strdup_printf ("%s%sdists/%s/InRelease", mirror,
                                          g_str_has_suffix (mirror, "/") ? "" : "/", suite);
  g_autofree char *conf = vmctl_path (scratch, "apt.conf");
  g_autofree char *file = vmctl_path (scratch, "InRelease");

  vmctl_remove_file (file, NULL);
  if (!vmctl_run (VMCTL_ARGV ("/usr/lib/apt/apt-helper", "-c", conf, "-o", "Acquire::Retries=0",
                              "-o", "Acquire::http::Timeout=20", "download-file", url, file),
                  NULL, NULL, cancellable, NULL))
    return FALSE;

  g_autoptr (GString) release = vmctl_read_file (file, 4 << 20, NULL);

  return release != NULL && vmctl_mirror_is_debian (release->str);
}

/* Only Debian's sources if apt knows their origins, so that no other vendor's server is asked. */
static char *
list_sources (GCancellable *cancellable)
{
  g_autofree char *known = vmctl_run_for_output (
      VMCTL_ARGV ("apt-get", "indextargets", "--format", "$(REPO_URI)", "Origin: Debian"),
      cancellable);

  if (known != NULL && *known != '\0')
    return g_steal_pointer (&known);
  return vmctl_run_for_output (VMCTL_ARGV ("apt-get", "indextargets", "--no-release-info",
                                           "--format", "$(REPO_URI)", "Component: main"),
                               cancellable);
}

char *
vmctl_mirror_find (const char *suite, const char *scratch, GCancellable *cancellable)
{
  g_autofree char *sources = list_sources (cancellable);
  g_auto (GStrv) mirrors = g_strsplit (sources != NULL ? sources : "", "\n", -1);
  g_autoptr (GHashTable) tried = g_hash_table_new (g_str_hash, g_str_equal);

  for (GStrv mirror = mirrors; *mirror != NULL; mirror++)
    if (g_str_has_prefix (*mirror, "http") && g_hash_table_add (tried, *mirror)
        && serves (*mirror, suite, scratch, cancellable))
      return g_strdup (*mirror);
  return NULL;
}
