/* A file of settings that is laid over an agent's. */
#include "agent/overlay.h"

#include "agent/copies.h"
#include "agent/env-file.h"
#include "base/error.h"
#include "base/files.h"
#include "base/program.h"
#include "base/text.h"
#include "settings/commas.h"

#define DEFINITION "an agent's definition"

void
vmctl_overlay_free (VmctlOverlay *overlay)
{
  vmctl_settings_free (overlay->settings);
  json_object_unref (overlay->files);
  g_free (overlay->path);
  g_free (overlay);
}

static const char *
text_of (const VmctlOverlay *overlay, const char *name)
{
  g_autofree char *path = vmctl_definition_resolve (overlay->path, name);
  g_autofree char *key = vmctl_text_escape_bytes (path);

  return vmctl_json_string (overlay->files, key);
}

static gboolean
read_named (VmctlOverlay *overlay, const char *name, GError **error)
{
  g_autofree char *path = vmctl_definition_resolve (overlay->path, name);
  g_autofree char *key = vmctl_text_escape_bytes (path);

  /* A pipe would never end. */
  if (g_file_test (path, G_FILE_TEST_EXISTS) && !g_file_test (path, G_FILE_TEST_IS_REGULAR))
    return vmctl_fail (error, INVALID_DATA, "%s is not a plain file\nRemove it, or put one there.",
                       path);

  g_autofree char *text = text_of (overlay, name) == NULL ? vmctl_read_text (path, error) : NULL;

  if (text != NULL)
    json_object_set_string_member (overlay->files, key, text);
  return text_of (overlay, name) != NULL;
}

VmctlOverlay *
vmctl_overlay_load (const char *path, const char *const *forbidden, GError **error)
{
  g_autoptr (VmctlOverlay) overlay = g_new (VmctlOverlay, 1);

  *overlay = (VmctlOverlay){ g_canonicalize_filename (path, NULL), vmctl_definition_new_settings (),
                             json_object_new () };
  if (!read_named (overlay, overlay->path, error)
      || !vmctl_settings_load (overlay->settings, text_of (overlay, overlay->path), path, error)
      || !vmctl_definition_forbid (overlay->settings, VMCTL_ARGV ("template", "extends"),
                                   DEFINITION, error)
      || !vmctl_definition_forbid (overlay->settings, forbidden, DEFINITION, error))
    return NULL;

  g_auto (GStrv) env_files = vmctl_settings_list (overlay->settings, "env-file");
  g_autofree char *for_build = vmctl_copies_describe_build (overlay->settings);
  const char *cloud_init = vmctl_settings_text (overlay->settings, "cloud-init");

  if (*for_build != '\0')
    return vmctl_fail_null (
        error, INVALID_DATA,
        "%s: this file can't copy at build time\nMove that entry to " DEFINITION ".", path);
  for (GStrv name = env_files; *name != NULL; name++)
    if (!read_named (overlay, *name, error))
      {
        if (error != NULL && vmctl_error_is (*error, NOT_FOUND))
          vmctl_commas_explain ("env-file", *name, error);
        return NULL;
      }
  if (vmctl_definition_names_a_file (cloud_init) && !read_named (overlay, cloud_init, error))
    return NULL;
  return g_steal_pointer (&overlay);
}

const char *
vmctl_overlay_get_cloud_config (const VmctlOverlay *overlay)
{
  const char *value = vmctl_settings_text (overlay->settings, "cloud-init");

  if (vmctl_definition_names_a_file (value))
    return text_of (overlay, value);
  return value != NULL ? value : "";
}

static gboolean
apply_env_files (const VmctlOverlay *overlay, VmctlSettings *settings, GError **error)
{
  g_auto (GStrv) names = vmctl_settings_list (overlay->settings, "env-file");

  for (GStrv name = names; *name != NULL; name++)
    {
      g_auto (GStrv) entries = vmctl_env_file_parse (text_of (overlay, *name), *name, error);

      if (entries == NULL)
        return FALSE;
      for (GStrv entry = entries; *entry != NULL; entry++)
        if (!vmctl_settings_set (settings, "env", *entry, *name, error))
          return FALSE;
    }
  return TRUE;
}

gboolean
vmctl_overlay_apply (const VmctlOverlay *overlay, VmctlSettings *settings, GError **error)
{
  g_autofree char *folder = g_path_get_dirname (overlay->path);

  if (!apply_env_files (overlay, settings, error)
      || !vmctl_settings_load (settings, text_of (overlay, overlay->path), overlay->path, error))
    return FALSE;
  vmctl_settings_map (settings, "copy", vmctl_copy_anchor, folder);
  vmctl_settings_map (settings, "mount", vmctl_copy_anchor, folder);
  return TRUE;
}
