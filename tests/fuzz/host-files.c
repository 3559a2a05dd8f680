/* The host's settings for mirrors, certificates and logins. */
#include "fuzz.h"

#include "base/text.h"
#include "net/host-mirrors.h"
#include "net/host-settings.h"
#include "template/mirror.h"

int
LLVMFuzzerTestOneInput (const uint8_t *data, size_t size)
{
  g_autofree char *text = vmctl_text_decode ((const char *) data, size, NULL);
  g_autoptr (GHashTable) seen = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (GString) certificates = g_string_new (NULL);
  gboolean is_token = FALSE;

  if (text == NULL)
    return 0;
  g_free (vmctl_mirror_login_in_netrc (text, "https://a.test/x"));
  g_free (vmctl_mirror_login_in_sources (text, "https://a.test/x"));
  g_free (vmctl_mirror_login_in_npmrc (text, "https://a.test/x", (char *[]){ NULL }, &is_token));
  g_ptr_array_unref (vmctl_mirrors_in_uv_settings (text));
  g_free (vmctl_mirror_filter_apt_conf (text));
  vmctl_mirror_is_debian (text);
  vmctl_collect_certificates (text, seen, certificates);
  return 0;
}
