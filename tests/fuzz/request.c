/* A request's path, and its body as each kind of POST that may only read. */
#include "fuzz.h"

#include "base/program.h"
#include "net/reading.h"
#include "net/url-path.h"

int
LLVMFuzzerTestOneInput (const uint8_t *data, size_t size)
{
  g_autofree char *text = g_strndup ((const char *) data, size);
  g_autofree char *escaped = g_strescape (text, NULL);
  g_autofree char *query = g_strdup_printf ("{\"query\":\"%s\"}", escaped);
  g_autoptr (GBytes) as_query = g_bytes_new (query, strlen (query));
  g_autoptr (GBytes) body = g_bytes_new (data, size);
  g_autofree char *normal = vmctl_url_path_normalize (text);

  vmctl_reading_confirm ("/graphql", as_query, FALSE);
  for (const char *const *path = VMCTL_ARGV ("/graphql", "/objects/batch", "/git-upload-pack");
       *path != NULL; path++)
    vmctl_reading_confirm (*path, body, size % 2 == 0);
  if (normal == NULL)
    return 0;

  g_autofree char *again = vmctl_url_path_normalize (normal);
  g_autofree char *pattern = vmctl_url_path_to_pattern (normal);

  g_assert (g_strcmp0 (again, normal) == 0);
  g_assert (vmctl_url_path_must_match (pattern, normal)
            && vmctl_url_path_may_match (pattern, normal));
  return 0;
}
