/* Makes a file the user's own definition of an agent. */
#include "agent/create.h"

#include "agent/copies.h"
#include "agent/definition.h"
#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "base/yaml.h"

/* Puts @value, as a quoted string, where @node stands in @text. Comments and layout stay. */
static void
splice (GString *text, const yaml_node_t *node, const char *value)
{
  g_autoptr (JsonNode) string = json_node_init_string (json_node_alloc (), value);
  g_autofree char *quoted = json_to_string (string, FALSE);
  const char *start = g_utf8_offset_to_pointer (text->str, (glong) node->start_mark.index);
  const char *end = g_utf8_offset_to_pointer (text->str, (glong) node->end_mark.index);
  gssize position = start - text->str;

  /* A block scalar's node takes in the line end after it, which must stay. */
  while (end > start && g_ascii_isspace (end[-1]))
    end--;
  g_string_erase (text, position, end - start);
  g_string_insert (text, position, quoted);
}

static void
anchor (GString *text, const char *key, const yaml_node_t *node, const char *definition_path)
{
  g_autofree char *folder = vmctl_definition_resolve (definition_path, ".");
  g_autofree char *path = vmctl_yaml_is_null (node) ? NULL
                          : !g_str_equal (key, "env-file")
                              ? vmctl_copy_anchor (vmctl_yaml_text (node), folder)
                              : vmctl_definition_resolve (definition_path, vmctl_yaml_text (node));

  if (path != NULL && !g_str_equal (path, vmctl_yaml_text (node)))
    splice (text, node, path);
}

/* The copy lives in another folder, so its relative paths are made absolute. The edits go from the
 * end of the text backwards, so that the positions of the earlier nodes stay true. */
static void
relocate (GString *text, const char *path, const char *cloud_config_name)
{
  g_autoptr (VmctlYaml) yaml = vmctl_yaml_parse (text->str, path, NULL);
  gsize count = 0;
  yaml_node_pair_t *pairs = vmctl_yaml_pairs (yaml, &count);

  while (count-- > 0)
    {
      const char *key = vmctl_yaml_text_at (yaml, pairs[count].key);
      yaml_node_t *node = yaml_document_get_node (yaml, pairs[count].value);
      gboolean has_paths = vmctl_option_find (vmctl_session_options, key)->is_path;

      if (g_str_equal (key, "cloud-init") && cloud_config_name != NULL)
        splice (text, node, cloud_config_name);
      else if (has_paths && node->type == YAML_SCALAR_NODE)
        anchor (text, key, node, path);
      else if (has_paths)
        for (yaml_node_item_t *item = node->data.sequence.items.top;
             item > node->data.sequence.items.start; item--)
          anchor (text, key, yaml_document_get_node (yaml, item[-1]), path);
    }
}

static gboolean
differs (const char *path, const char *text)
{
  g_autofree char *old = vmctl_yaml_read (path, NULL);

  return text != NULL && g_file_test (path, G_FILE_TEST_EXISTS) && g_strcmp0 (old, text) != 0;
}

gboolean
vmctl_definition_create (VmctlStore *store, const char *name, const char *path, gboolean replace,
                         GError **error)
{
  g_autofree char *original =
      vmctl_check_name ("agent", name, error) ? vmctl_yaml_read (path, error) : NULL;
  g_autoptr (VmctlDefinition) definition =
      original != NULL ? vmctl_definition_parse (store, name, path, original, error) : NULL;
  g_autofree char *recipe =
      definition != NULL
          ? vmctl_store_find_file (store, "template", definition->spec.template, error)
          : NULL;

  if (recipe == NULL || !vmctl_definition_check_network (definition, store, error))
    return FALSE;

  const char *cloud_init = definition->spec.cloud_init;
  g_autofree char *source = vmctl_definition_names_a_file (cloud_init)
                                ? vmctl_definition_resolve (path, cloud_init)
                                : NULL;
  g_autofree char *cloud_config = source != NULL ? vmctl_yaml_read (source, error) : NULL;
  g_autofree char *own = vmctl_store_user_file (store, "agent", name);
  g_autofree char *copy_name = g_strconcat (name, ".cloud-config", NULL);
  g_autofree char *copy = vmctl_definition_resolve (own, copy_name);
  g_autoptr (GString) text = g_string_new (original);

  if (source != NULL && cloud_config == NULL)
    return FALSE;
  relocate (text, path, source != NULL ? copy_name : NULL);
  if (!replace && g_file_test (own, G_FILE_TEST_EXISTS)
      && (differs (own, text->str) || differs (copy, cloud_config)))
    return vmctl_fail (error, EXISTS,
                       "there already is an agent named '%s'\nAdd --replace, or edit %s.", name,
                       own);
  return (source == NULL || vmctl_replace_user_file (copy, cloud_config, error))
         && vmctl_replace_user_file (own, text->str, error);
}
