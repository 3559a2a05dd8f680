/* Turns a preset's file into rules. */
#include "base/error.h"
#include "net/compose.h"
#include "net/mirrors.h"
#include "net/url-path.h"

typedef struct
{
  const char *description;
  GStrv hosts;
  GStrv downloads;
  GStrv redirects;
  const char *mirrors_of;
} Preset;

static gboolean
check_host (const char *text, GError **error)
{
  VmctlRule rule;

  return vmctl_rule_parse (text, &rule, error)
         && (rule.kind != VMCTL_RULE_PRESET
             || vmctl_fail (error, INVALID_ARGUMENT,
                            "a preset can't name another\nList the hosts of '%s' instead.", text));
}

static gboolean
check_download (const char *text, GError **error)
{
  VmctlRule rule;

  return check_host (text, error) && vmctl_rule_parse (text, &rule, error)
         && ((rule.methods == 0 && rule.kind != VMCTL_RULE_VIA)
             || vmctl_fail (error, INVALID_ARGUMENT,
                            "'%s' is more than a host and a path\nList it under 'hosts'.", text));
}

static gboolean
check_tool (const char *tool, GError **error)
{
  return vmctl_enum_parse (vmctl_package_tools, tool) >= 0
         || vmctl_fail (error, INVALID_ARGUMENT,
                        "'%s' is not a tool with known mirrors\nUse apt, npm, pip or go, or list "
                        "the mirror's host under 'downloads'.",
                        tool);
}

void
vmctl_network_add_downloads (VmctlNetwork *network, const VmctlPolicyRule *origin,
                             const VmctlRule *place, gboolean trusted)
{
  VmctlRule rule = *place;

  if (!origin->deny)
    {
      rule.methods = vmctl_rule_method_bit ("GET") | vmctl_rule_method_bit ("HEAD");
      if (!vmctl_rule_is_for_requests (&rule))
        g_strlcpy (rule.path, VMCTL_ANY_PATH, sizeof rule.path);
    }
  vmctl_network_add_entry (network, origin, &rule, trusted);
}

gboolean
vmctl_network_add_preset (VmctlNetwork *network, const VmctlPolicyRule *origin, VmctlStore *store,
                          VmctlLayer *template, const char *name, GError **error)
{
  static const VmctlOption options[] = {
    VMCTL_OPTION (Preset, "description", description, TEXT, NULL),
    VMCTL_OPTION (Preset, "hosts", hosts, LIST, check_host),
    VMCTL_OPTION (Preset, "downloads", downloads, LIST, check_download),
    VMCTL_OPTION (Preset, "redirects", redirects, LIST, check_download),
    VMCTL_OPTION (Preset, "mirrors-of", mirrors_of, TEXT, check_tool),
    { NULL }
  };
  Preset preset;
  g_autoptr (VmctlSettings) settings = vmctl_settings_new (options, &preset);
  g_autofree char *path = vmctl_store_find_file (store, "preset", name, error);

  if (path == NULL || !vmctl_settings_load_file (settings, path, error))
    return FALSE;

  int tool = vmctl_enum_parse (vmctl_package_tools, preset.mirrors_of);
  VmctlPolicyRule redirect = *origin;
  VmctlRule rule;

  if (tool < 0 && *preset.hosts == NULL && *preset.downloads == NULL && *preset.redirects == NULL)
    return vmctl_fail (error, INVALID_ARGUMENT,
                       "@%s stands for no host\nAdd 'hosts', 'downloads' or 'mirrors-of' to %s.",
                       name, path);
  if (tool >= 0
      && !vmctl_network_add_mirrors (network, origin, template, (VmctlPackageTool) tool, error))
    return FALSE;
  for (GStrv text = preset.downloads; *text != NULL && vmctl_rule_parse (*text, &rule, NULL);
       text++)
    vmctl_network_add_downloads (network, origin, &rule, FALSE);
  /* That Gradle comes from GitHub must not take from what a GitHub token is there for. */
  redirect.only_adds = TRUE;
  for (GStrv text = preset.redirects; *text != NULL && vmctl_rule_parse (*text, &rule, NULL);
       text++)
    vmctl_network_add_downloads (network, &redirect, &rule, FALSE);
  for (GStrv text = preset.hosts; *text != NULL && vmctl_rule_parse (*text, &rule, NULL); text++)
    vmctl_network_add_entry (network, origin, &rule, FALSE);
  return TRUE;
}
