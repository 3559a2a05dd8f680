/* A file that a person wrote, as a definition, as cloud-config and as variables. */
#include "fuzz.h"

#include "agent/cloud-config.h"
#include "agent/definition.h"
#include "agent/env-file.h"
#include "base/text.h"

int
LLVMFuzzerTestOneInput (const uint8_t *data, size_t size)
{
  g_autofree char *text = vmctl_text_decode ((const char *) data, size, NULL);
  VmctlSpec spec;
  g_autoptr (VmctlSettings) settings = vmctl_spec_new_settings (&spec);

  if (text == NULL)
    return 0;
  g_assert (g_utf8_validate (text, -1, NULL));
  vmctl_settings_load (settings, text, "file", NULL);
  json_object_unref (vmctl_settings_describe (settings));
  g_free (vmctl_cloud_config_prepare (text, "file", NULL));
  g_strfreev (vmctl_env_file_parse (text, "file", NULL));
  return 0;
}
