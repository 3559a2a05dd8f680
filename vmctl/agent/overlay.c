/* A file of settings that is laid over an agent's. */
#include "agent/overlay.h"

#include "agent/copies.h"
#include "agent/env-file.h"
#include "base/error.h"
#include "base/files.h"
#include "base/yaml.h"
#include "settings/commas.h"

void
vmctl_overlay_free (VmctlOverlay *overlay)
{
  g_clear_pointer (&overlay->settings, vmctl_settings_free);
  g_ptr_array_unref (overlay->files);
  g_free (overlay->path);
  g_free (overlay);
}

/* NULL unless the file @name has been read. */
static const char *
text_of (const VmctlOverlay *overlay, const char *name)
{
  g_autofree char *path = vmctl_definition_resolve (overlay->path, name);

  VMCTL_FOREACH (VmctlFileText, file, overlay->files)
    if (g_str_equal (file->path, path))
      return file->text;
  return NULL;
}

static gboolean
read_named (VmctlOverlay *overlay, const char *name, char *(*read) (const char *, GError **),
            GError **error)
{
  g_autofree char *path = vmctl_definition_resolve (overlay->path, name);

  if (text_of (overlay, name) != NULL)
    return TRUE;
  /* Reading a pipe might never end. */
  if (g_file_test (path, G_FILE_TEST_EXISTS) && !g_file_test (path, G_FILE_TEST_IS_REGULAR))
    return vmctl_fail (error, INVALID_DATA, "%s is not a plain file\nRemove it, or put one there.",
                       path);

  g_autofree char *text = read (path, error);

  if (text != NULL)
    g_ptr_array_add (overlay->files, vmctl_file_text_copy (&(VmctlFileText){ path, text }));
  return text != NULL;
}

VmctlOverlay *
vmctl_overlay_load (const char *path, VmctlOptionPlace place, GError **error)
{
  g_autoptr (VmctlOverlay) overlay = g_new0 (VmctlOverlay, 1);
  VmctlSpec *spec = &overlay->spec;

  overlay->path = g_canonicalize_filename (path, NULL);
  overlay->files = vmctl_list_new (&vmctl_file_text_type);
  if (!read_named (overlay, overlay->path, vmctl_yaml_read, error))
    return NULL;
  overlay->settings = vmctl_spec_parse (spec, text_of (overlay, overlay->path), path, place, error);
  if (overlay->settings == NULL)
    return NULL;

  g_autofree char *for_build = vmctl_copies_describe_build (spec);

  if (for_build != NULL)
    return vmctl_fail_null (
        error, INVALID_DATA,
        "%s: this file can't copy at build time\nMove that entry to an agent's definition.", path);
  for (GStrv name = spec->env_file; *name != NULL; name++)
    if (!read_named (overlay, *name, vmctl_read_text, error))
      {
        if (error != NULL && vmctl_error_is (*error, NOT_FOUND))
          vmctl_commas_explain ("env-file", *name, error);
        return NULL;
      }
  if (vmctl_definition_names_a_file (spec->cloud_init)
      && !read_named (overlay, spec->cloud_init, vmctl_yaml_read, error))
    return NULL;
  return g_steal_pointer (&overlay);
}

const char *
vmctl_overlay_get_cloud_config (const VmctlOverlay *overlay)
{
  const char *value = overlay->spec.cloud_init;

  if (vmctl_definition_names_a_file (value))
    return text_of (overlay, value);
  return value != NULL ? value : "";
}

gboolean
vmctl_overlay_apply (const VmctlOverlay *overlay, VmctlSettings *settings, GError **error)
{
  for (GStrv name = overlay->spec.env_file; *name != NULL; name++)
    if (!vmctl_env_file_apply (settings, text_of (overlay, *name), *name, error))
      return FALSE;
  return vmctl_definition_apply_text (settings, text_of (overlay, overlay->path), overlay->path,
                                      error);
}
