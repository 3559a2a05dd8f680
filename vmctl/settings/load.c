/* Reads settings from YAML. */
#include "base/error.h"
#include "base/yaml.h"
#include "settings/settings.h"

static gboolean
fail_shape (const VmctlOption *option, GError **error)
{
  if (option->is_mapping)
    return vmctl_fail (error, INVALID_DATA,
                       "'%s' takes a text for each of its keys\nWrite 'KEY: |', and indent the "
                       "text below it.",
                       option->name);
  if (option->kind >= VMCTL_OPTION_COMMAND)
    return vmctl_fail (
        error, INVALID_DATA,
        "'%s' takes a list of plain values\nPut an entry that contains ': ' in quotes.",
        option->name);
  return vmctl_fail (
      error, INVALID_DATA,
      "'%s' takes one value\nFor several lines of text, write '%s: |' and indent them.",
      option->name, option->name);
}

/* Adds each item of a sequence to @texts, or each pair of a mapping as NAME=VALUE. */
static gboolean
read_entries (const VmctlOption *option, VmctlYaml *yaml, const yaml_node_t *node, GPtrArray *texts,
              GError **error)
{
  if (node->type == YAML_SEQUENCE_NODE && option->kind >= VMCTL_OPTION_COMMAND)
    for (yaml_node_item_t *item = node->data.sequence.items.start;
         item < node->data.sequence.items.top; item++)
      g_ptr_array_add (texts, g_strdup (vmctl_yaml_text_at (yaml, *item)));
  else if (node->type == YAML_MAPPING_NODE
           && (option->kind == VMCTL_OPTION_VARIABLES || option->is_mapping))
    for (yaml_node_pair_t *pair = node->data.mapping.pairs.start;
         pair < node->data.mapping.pairs.top; pair++)
      {
        const char *name = vmctl_yaml_text_at (yaml, pair->key);
        const char *value = vmctl_yaml_text_at (yaml, pair->value);

        g_ptr_array_add (texts, value != NULL ? g_strconcat (name, "=", value, NULL) : NULL);
      }
  else
    return fail_shape (option, error);
  return !g_ptr_array_find (texts, NULL, NULL) || fail_shape (option, error);
}

GStrv
vmctl_option_read_node (const VmctlOption *option, VmctlYaml *yaml, const yaml_node_t *node,
                        GError **error)
{
  g_autoptr (GPtrArray) texts = g_ptr_array_new_null_terminated (1, g_free, TRUE);

  if (node->type == YAML_SCALAR_NODE)
    g_ptr_array_add (texts, g_strdup (vmctl_yaml_text (node)));
  else if (!read_entries (option, yaml, node, texts, error))
    return NULL;
  return (GStrv) g_ptr_array_free (g_steal_pointer (&texts), FALSE);
}

static gboolean
load_pair (VmctlSettings *settings, VmctlYaml *yaml, const yaml_node_pair_t *pair,
           const char *origin, GError **error)
{
  const yaml_node_t *key = yaml_document_get_node (yaml, pair->key);
  const yaml_node_t *node = yaml_document_get_node (yaml, pair->value);
  const VmctlOption *option = vmctl_settings_find (settings, vmctl_yaml_text (key), error);
  g_autofree char *source = g_strdup_printf ("%s:%zu", origin, key->start_mark.line + 1);
  g_autoptr (GPtrArray) texts = g_ptr_array_new_null_terminated (1, g_free, TRUE);

  if (option != NULL && option->only_in == VMCTL_IN_REQUEST)
    return vmctl_fail (error, INVALID_DATA,
                       "%s: '%s' belongs to one session, not to a file\nRemove it, and use --%s.",
                       source, option->name, option->name);
  if (option == NULL
      || (node->type != YAML_SCALAR_NODE && !read_entries (option, yaml, node, texts, error)))
    {
      g_prefix_error (error, "%s: ", source);
      return FALSE;
    }
  if (node->type != YAML_SCALAR_NODE)
    return vmctl_settings_set_all (settings, option->name, (const char *const *) texts->pdata,
                                   source, error);
  return vmctl_yaml_is_null (node)
         || vmctl_settings_set (settings, option->name, vmctl_yaml_text (node), source, error);
}

gboolean
vmctl_settings_load (VmctlSettings *settings, const char *text, const char *origin, GError **error)
{
  g_autoptr (VmctlYaml) yaml = vmctl_yaml_parse (text, origin, error);
  gsize count = 0;
  yaml_node_pair_t *pairs = vmctl_yaml_pairs (yaml, &count);

  for (gsize i = 0; i < count; i++)
    if (!load_pair (settings, yaml, &pairs[i], origin, error))
      return FALSE;
  return yaml != NULL;
}

gboolean
vmctl_settings_load_file (VmctlSettings *settings, const char *path, GError **error)
{
  g_autofree char *text = vmctl_yaml_read (path, error);

  return text != NULL && vmctl_settings_load (settings, text, path, error);
}
