/* A table in share/. */
#include "store/table.h"

#include "base/error.h"
#include "base/files.h"
#include "base/program.h"
#include "base/text.h"
#include "base/yaml.h"

static JsonObject *
read_row (VmctlYaml *yaml, const yaml_node_t *node, const char *const *keys, guint required,
          GError **error)
{
  g_autoptr (JsonObject) row = json_object_new ();

  if (node->type != YAML_MAPPING_NODE)
    return vmctl_fail_null (error, INVALID_DATA, "it is not a mapping\nBegin it with '%s:'.",
                            keys[0]);
  for (yaml_node_pair_t *pair = node->data.mapping.pairs.start; pair < node->data.mapping.pairs.top;
       pair++)
    {
      const char *key = vmctl_yaml_text (yaml_document_get_node (yaml, pair->key));
      const char *value = vmctl_yaml_text (yaml_document_get_node (yaml, pair->value));

      if (key == NULL || value == NULL)
        return vmctl_fail_null (error, INVALID_DATA,
                                "it holds a list or a mapping\nGive each key one text.");
      if (!g_strv_contains (keys, key))
        return vmctl_fail_null (error, INVALID_DATA, "unknown key '%s'\nDid you mean '%s'?", key,
                                vmctl_text_nearest (key, keys));
      json_object_set_string_member (row, key, value);
    }
  for (guint i = 0; i < required; i++)
    if (!json_object_has_member (row, keys[i]))
      return vmctl_fail_null (error, INVALID_DATA, "it has no '%s'\nAdd one.", keys[i]);
  return g_steal_pointer (&row);
}

static gboolean
add_file (JsonObject *table, const char *path, const char *const *keys, guint required,
          GError **error)
{
  g_autofree char *text = vmctl_read_text (path, error);
  g_autoptr (VmctlYaml) yaml = text != NULL ? vmctl_yaml_parse (text, path, error) : NULL;
  gsize count = 0;
  yaml_node_pair_t *pairs = yaml != NULL ? vmctl_yaml_pairs (yaml, &count) : NULL;

  for (gsize i = 0; i < count; i++)
    {
      const yaml_node_t *name = yaml_document_get_node (yaml, pairs[i].key);
      g_autofree char *origin = g_strdup_printf ("%s:%zu", path, name->start_mark.line + 1);
      JsonObject *row =
          vmctl_yaml_text (name) != NULL
              ? read_row (yaml, yaml_document_get_node (yaml, pairs[i].value), keys, required,
                          error)
              : vmctl_fail_null (error, INVALID_DATA,
                                 "this is not a name\nWrite NAME: at the start of a line.");

      if (row == NULL)
        {
          g_prefix_error (error, "%s: ", origin);
          return FALSE;
        }
      vmctl_json_set_bytes (row, "origin", origin);
      json_object_set_object_member (table, vmctl_yaml_text (name), row);
    }
  return yaml != NULL;
}

JsonObject *
vmctl_table_load (VmctlStore *store, const char *name, const char *const *keys, guint required,
                  GError **error)
{
  g_autoptr (JsonObject) table = json_object_new ();
  g_autofree char *share = vmctl_data_path ("share");
  g_autofree char *builtin = vmctl_path (share, name);
  g_autofree char *own = vmctl_path (store->config, name);

  if (!add_file (table, builtin, keys, required, error)
      || (g_file_test (own, G_FILE_TEST_EXISTS) && !add_file (table, own, keys, required, error)))
    return NULL;
  return g_steal_pointer (&table);
}
