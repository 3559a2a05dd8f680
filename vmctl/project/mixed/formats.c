/* Says which files are mixed ones. */
#include "project/layout.h"
#include "project/mixed/token-file.h"

const VmctlMixedFormat *
vmctl_mixed_format (VmctlRules *rules, const char *path, VmctlHold hold)
{
  /* A crash may have come before the reason was noted. */
  if (hold == VMCTL_HOLD_NONE
      && (g_str_has_suffix (path, "/.git/config")
          || g_str_equal (path, VMCTL_AREA_REPOSITORY "/config")))
    hold = VMCTL_HOLD_GIT_CONFIG;
  if (hold == VMCTL_HOLD_GIT_CONFIG)
    return &vmctl_mixed_git_config;
  return vmctl_rules_is_mixed (rules, path) ? &vmctl_mixed_token_file : NULL;
}

gboolean
vmctl_mixed_hides (const VmctlMixedFormat *format, GBytes *hosts)
{
  g_autoptr (GBytes) cleaned = format->clean (hosts);

  return cleaned == NULL || !g_bytes_equal (cleaned, hosts);
}

gboolean
vmctl_mixed_is_private (const VmctlMixedFormat *format, const VmctlContent *content)
{
  g_autoptr (GBytes) bytes =
      format != NULL ? vmctl_content_read (content, VMCTL_MIXED_MAX_SIZE) : NULL;

  return bytes != NULL && vmctl_mixed_hides (format, bytes);
}
