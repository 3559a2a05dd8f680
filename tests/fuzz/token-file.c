/* A host's settings file, a form feed, and what the guest made of it. No merge may lose a token, or
 * leave one where the guest would see it. */
#include "fuzz.h"

#include "project/mixed/token-file.h"
#include "project/mixed/tokens.h"

int
LLVMFuzzerTestOneInput (const uint8_t *data, size_t size)
{
  const uint8_t *feed = size > 0 ? memchr (data, '\f', size) : NULL;
  size_t length = feed != NULL ? (size_t) (feed - data) : size;
  g_autoptr (GBytes) hosts = g_bytes_new (data, length);
  g_autoptr (GBytes) after = feed != NULL ? g_bytes_new (feed + 1, size - length - 1) : NULL;
  g_autoptr (GBytes) before = vmctl_mixed_token_file.clean (hosts);
  g_autoptr (GBytes) merged = NULL;
  VmctlMixedChange change = { NULL, "project/.npmrc", hosts, before, after, VMCTL_PASS_APPLIED };

  vmctl_token_file_is_steered (&change);
  if (vmctl_mixed_token_file.merge (&change, &merged))
    g_assert (vmctl_tokens_any (merged) || !vmctl_tokens_any (hosts));
  if (after != NULL)
    g_bytes_unref (vmctl_token_file_clean_tracked (hosts, after));
  return 0;
}
