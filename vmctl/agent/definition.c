/* An agent's definition. */
#include "agent/definition.h"

#include "agent/copies.h"
#include "agent/defaults.h"
#include "agent/env-file.h"
#include "agent/npm.h"
#include "base/error.h"
#include "base/files.h"
#include "base/yaml.h"
#include "net/compose.h"
#include "settings/commas.h"

#define MAX_LINE 8

void
vmctl_definition_free (VmctlDefinition *definition)
{
  g_clear_pointer (&definition->base, vmctl_definition_free);
  g_clear_pointer (&definition->layer, vmctl_definition_free);
  g_free (definition->project);
  g_free (definition->profile_path);
  g_clear_pointer (&definition->container, vmctl_container_recipe_free);
  g_free (definition->label);
  g_strfreev (definition->overruled);
  g_clear_pointer (&definition->settings, vmctl_settings_free);
  g_free (definition->name);
  g_free (definition->path);
  g_free (definition->user_data);
  g_free (definition);
}

char *
vmctl_definition_resolve (const char *definition_path, const char *path)
{
  g_autofree char *absolute = g_canonicalize_filename (definition_path, NULL);
  g_autofree char *folder = g_path_get_dirname (absolute);

  return g_str_has_prefix (path, "~/") ? vmctl_path (g_get_home_dir (), path + 2)
                                       : g_canonicalize_filename (path, folder);
}

gboolean
vmctl_definition_names_a_file (const char *value)
{
  return value != NULL && strchr (value, '\n') == NULL && strstr (value, ": ") == NULL
         && value[0] != '#' && value[0] != '\0';
}

static gboolean
load_cloud_config (VmctlDefinition *definition, GError **error)
{
  const char *value = definition->spec.cloud_init;
  g_autofree char *origin = vmctl_definition_names_a_file (value)
                                ? vmctl_definition_resolve (definition->path, value)
                                : g_strdup ("cloud-init");
  g_autofree char *text = vmctl_definition_names_a_file (value)
                              ? vmctl_yaml_read (origin, error)
                              : g_strdup (value != NULL ? value : "");

  if (text != NULL)
    definition->user_data =
        vmctl_npm_prepare_cloud_config (definition->spec.npm, text, origin, error);
  vmctl_npm_allow_registry (definition, definition->spec.npm);
  if (definition->user_data == NULL)
    g_prefix_error (
        error,
        "%s: ", vmctl_settings_get (definition->settings, &definition->spec.cloud_init)->source);
  return definition->user_data != NULL;
}

/* The files go first, so that the definition's `env` overrides them wherever it stands. */
static gboolean
apply_env_files (VmctlDefinition *definition, const GList *files, GError **error)
{
  for (; files != NULL; files = files->next)
    {
      const VmctlSetting *file = files->data;
      g_autofree char *path = vmctl_definition_resolve (definition->path, file->text);

      if (!vmctl_env_file_load (definition->settings, path, error))
        {
          if (!g_file_test (path, G_FILE_TEST_EXISTS))
            vmctl_commas_explain ("env-file", file->text, error);
          g_prefix_error (error, "%s: ", file->source);
          return FALSE;
        }
    }
  return TRUE;
}

gboolean
vmctl_definition_apply_text (VmctlSettings *settings, const char *text, const char *path,
                             GError **error)
{
  g_autofree char *folder = vmctl_definition_resolve (path, ".");

  if (!vmctl_settings_load (settings, text, path, error))
    return FALSE;
  vmctl_settings_map (settings, "copy", vmctl_copy_anchor, folder);
  vmctl_settings_map (settings, "mount", vmctl_copy_anchor, folder);
  vmctl_settings_map (settings, "signing-key", vmctl_copy_anchor, folder);
  return TRUE;
}

/* A @line holds the name of the agent being read, and then those that extend it, nearest first. */
static VmctlDefinition *load (VmctlStore *store, GSList *line, GError **error);

static gboolean
check_line (GSList *line, GError **error)
{
  g_autoptr (GString) names = g_string_new (line->data);

  for (const GSList *heir = line->next; heir != NULL; heir = heir->next)
    {
      g_string_prepend (g_string_prepend (names, " extends "), heir->data);
      if (g_str_equal (heir->data, line->data))
        return vmctl_fail (error, INVALID_DATA,
                           "'extends' goes in a circle: %s\nHave one of them name a 'template' "
                           "instead, or give yours another name.",
                           names->str);
    }
  return g_slist_length (line) <= MAX_LINE
         || vmctl_fail (error, INVALID_DATA,
                        "more than %d agents extend each other: %s\nMerge some of them.", MAX_LINE,
                        names->str);
}

/* Keeps an entry of `copy` only if it is for @time, which is "build" or "start". */
static char *
keep_if_for (const char *entry, const char *time)
{
  return vmctl_copy_is_for_build (entry) == g_str_equal (time, "build") ? g_strdup (entry) : NULL;
}

void
vmctl_definition_strip (VmctlDefinition *definition)
{
  for (const VmctlOption *option = vmctl_session_options; option->name != NULL; option++)
    if (!option->is_of_disk)
      vmctl_settings_unset (definition->settings, option->name);
  vmctl_settings_map (definition->settings, "copy", keep_if_for, "build");
}

void
vmctl_definition_inherit (VmctlDefinition *definition)
{
  definition->settings = vmctl_settings_copy (definition->base->settings, &definition->spec);
  vmctl_settings_unset (definition->settings, "cloud-init");
  vmctl_settings_unset (definition->settings, "npm");
  vmctl_settings_unset (definition->settings, "like");
  vmctl_settings_unset (definition->settings, "description");
  vmctl_settings_map (definition->settings, "copy", keep_if_for, "start");
}

/* Takes the settings of @model, but not its disk, so @definition installs the same packages itself.
 * A `cloud-init` would start from the wrong folder, and may not suit another template. */
static void
imitate (VmctlDefinition *definition, const VmctlDefinition *model)
{
  definition->settings = vmctl_settings_copy (model->settings, &definition->spec);
  vmctl_settings_unset (definition->settings, "cloud-init");
  vmctl_settings_unset (definition->settings, "description");
  vmctl_settings_unset (definition->settings, "extends");
}

/* Gives @definition the settings that its own file is laid over. @own holds that file's alone. */
static gboolean
start_settings (VmctlDefinition *definition, VmctlStore *store, const VmctlSpec *own,
                VmctlSettings *own_settings, GSList *line, GError **error)
{
  const char *const *other = own->like != NULL ? &own->like : &own->extends;
  const char *source = vmctl_settings_get (own_settings, other)->source;

  if (own->like != NULL && own->extends != NULL)
    return vmctl_fail (error, INVALID_DATA,
                       "%s: an agent can't have both 'like' and 'extends'\nRemove one.", source);
  if (*other == NULL)
    {
      definition->settings = vmctl_spec_new_settings (&definition->spec);
      vmctl_defaults_apply (definition->settings);
      return TRUE;
    }
  definition->base = load (store, &(GSList){ (char *) *other, line }, error);
  if (definition->base == NULL)
    {
      if (line->next == NULL)
        g_prefix_error (error, "%s: ", source);
      return FALSE;
    }
  if (own->like != NULL)
    {
      imitate (definition, definition->base);
      g_clear_pointer (&definition->base, vmctl_definition_free);
      return TRUE;
    }
  vmctl_definition_inherit (definition);
  return own->template == NULL || g_str_equal (own->template, definition->spec.template)
         || vmctl_fail (error, INVALID_DATA,
                        "%s: an agent that extends '%s' has its template, '%s'\nRemove 'template', "
                        "or write 'like' in place of 'extends'.",
                        vmctl_settings_get (own_settings, &own->template)->source,
                        definition->base->name, definition->spec.template);
}

static VmctlDefinition *
parse (VmctlStore *store, GSList *line, const char *path, const char *text, GError **error)
{
  g_autoptr (VmctlDefinition) definition = g_new0 (VmctlDefinition, 1);
  VmctlSpec own;
  g_autoptr (VmctlSettings) own_settings =
      vmctl_spec_parse (&own, text, path, VMCTL_IN_DEFINITION, error);

  definition->name = g_strdup (line->data);
  definition->path = g_strdup (path);
  if (own_settings == NULL || !start_settings (definition, store, &own, own_settings, line, error)
      || !apply_env_files (definition, vmctl_settings_get_all (own_settings, &own.env_file), error)
      || !vmctl_definition_apply_text (definition->settings, text, path, error)
      || !load_cloud_config (definition, error))
    return NULL;
  return g_steal_pointer (&definition);
}

static VmctlDefinition *
load (VmctlStore *store, GSList *line, GError **error)
{
  g_autofree char *path =
      check_line (line, error) ? vmctl_store_find_file (store, "agent", line->data, error) : NULL;
  g_autofree char *text = path != NULL ? vmctl_yaml_read (path, error) : NULL;

  return text != NULL ? parse (store, line, path, text, error) : NULL;
}

VmctlDefinition *
vmctl_definition_load (VmctlStore *store, const char *name, GError **error)
{
  return load (store, &(GSList){ (char *) name }, error);
}

GPtrArray *
vmctl_definition_list_setup (const VmctlDefinition *definition)
{
  GPtrArray *scripts = vmctl_list_new (&vmctl_script_type);

  for (const GList *link = vmctl_settings_get_all (definition->settings, &definition->spec.setup);
       link != NULL; link = link->next)
    {
      const VmctlSetting *script = link->data;

      g_ptr_array_add (scripts, vmctl_script_copy (&(VmctlScript){ script->source, script->text }));
    }
  return scripts;
}

const VmctlDefinition *
vmctl_definition_get_builder (const VmctlDefinition *definition)
{
  if (definition == NULL)
    return NULL;
  if (definition->layer != NULL)
    return definition->layer;

  g_autofree char *copies = vmctl_copies_describe_build (&definition->spec);

  if (definition->base == NULL || definition->project != NULL || definition->spec.cloud_init != NULL
      || definition->spec.npm[0] != NULL || copies != NULL)
    return definition;
  return vmctl_definition_get_builder (definition->base);
}

gboolean
vmctl_definition_check_network (const VmctlDefinition *definition, VmctlStore *store,
                                GError **error)
{
  const VmctlSpec *spec = &definition->spec;
  const GStrv *lists[] = { &spec->allow, &spec->deny, &spec->build_allow };
  g_autoptr (VmctlNetwork) network = vmctl_network_copy (&(VmctlNetwork){ .gateway.amend = TRUE });

  for (gsize i = 0; i < G_N_ELEMENTS (lists); i++)
    if (!vmctl_network_add_rules (network, store, NULL,
                                  vmctl_settings_get_all (definition->settings, lists[i]),
                                  lists[i] == &spec->deny, error))
      return FALSE;
  return TRUE;
}

VmctlDefinition *
vmctl_definition_parse (VmctlStore *store, const char *name, const char *path, const char *text,
                        GError **error)
{
  g_autoptr (VmctlDefinition) definition =
      parse (store, &(GSList){ (char *) name }, path, text, error);

  if (definition == NULL || !vmctl_settings_check (definition->settings, error))
    return NULL;
  return g_steal_pointer (&definition);
}
