/* A table in share/. */
#include "store/table.h"

#include "base/error.h"
#include "base/files.h"
#include "base/program.h"
#include "base/text.h"
#include "base/yaml.h"
#include "model/table.h"

/* The places of a row's fields in its type. */
enum
{
  NAME,
  ORIGIN,
  FIRST_KEY
};

#define CELL(row, type, index) MEMBER (char *, row, &(type)->get_fields ()[index])

static gboolean
read_row (VmctlYaml *yaml, const yaml_node_t *node, const VmctlType *type, gpointer row,
          GError **error)
{
  const VmctlField *fields = type->get_fields ();
  g_autofree const char **keys = g_malloc0 (type->size);

  for (gsize i = FIRST_KEY; fields[i].member != NULL; i++)
    keys[i - FIRST_KEY] = vmctl_field_key (&fields[i]);
  if (node->type != YAML_MAPPING_NODE)
    return vmctl_fail (error, INVALID_DATA, "it is not a mapping\nBegin it with '%s:'.", keys[0]);
  for (yaml_node_pair_t *pair = node->data.mapping.pairs.start; pair < node->data.mapping.pairs.top;
       pair++)
    {
      const char *key = vmctl_yaml_text_at (yaml, pair->key);
      const char *value = vmctl_yaml_text_at (yaml, pair->value);
      int index = vmctl_enum_parse (keys, key);

      if (key == NULL || value == NULL)
        return vmctl_fail (error, INVALID_DATA,
                           "it holds a list or a mapping\nGive each key one text.");
      if (index < 0)
        return vmctl_fail (error, INVALID_DATA, "unknown key '%s'\nDid you mean '%s'?", key,
                           vmctl_text_nearest (key, keys));
      g_free (CELL (row, type, FIRST_KEY + index));
      CELL (row, type, FIRST_KEY + index) = g_strdup (value);
    }
  for (gsize i = FIRST_KEY; fields[i].member != NULL; i++)
    if (fields[i].presence == VMCTL_REQUIRED && CELL (row, type, i) == NULL)
      return vmctl_fail (error, INVALID_DATA, "it has no '%s'\nAdd one.", keys[i - FIRST_KEY]);
  return TRUE;
}

static gboolean
add_file (GPtrArray *rows, const char *path, const VmctlType *type, GError **error)
{
  g_autofree char *text = vmctl_yaml_read (path, error);
  g_autoptr (VmctlYaml) yaml = text != NULL ? vmctl_yaml_parse (text, path, error) : NULL;
  guint earlier = rows->len;
  gsize count = 0;
  yaml_node_pair_t *pairs = vmctl_yaml_pairs (yaml, &count);

  for (gsize i = 0; i < count; i++)
    {
      const yaml_node_t *name = yaml_document_get_node (yaml, pairs[i].key);
      gpointer row = vmctl_value_new (type);

      g_ptr_array_add (rows, row);
      CELL (row, type, NAME) = g_strdup (vmctl_yaml_text (name));
      CELL (row, type, ORIGIN) = g_strdup_printf ("%s:%zu", path, name->start_mark.line + 1);
      if (!read_row (yaml, yaml_document_get_node (yaml, pairs[i].value), type, row, error))
        {
          g_prefix_error (error, "%s: ", CELL (row, type, ORIGIN));
          return FALSE;
        }
      /* This moves the new row, which is the last, into the place of one with its name. */
      for (guint j = 0; j < earlier; j++)
        if (g_str_equal (CELL (rows->pdata[j], type, NAME), vmctl_yaml_text (name)))
          g_ptr_array_remove_index_fast (rows, j);
    }
  return yaml != NULL;
}

GPtrArray *
vmctl_table_load (VmctlStore *store, const char *name, const VmctlType *type, GError **error)
{
  g_autoptr (GPtrArray) rows = vmctl_list_new (type);
  g_autofree char *share = vmctl_data_path ("share");
  g_autofree char *builtin = vmctl_path (share, name);
  g_autofree char *own = vmctl_path (store->config, name);

  if (!add_file (rows, builtin, type, error)
      || (g_file_test (own, G_FILE_TEST_EXISTS) && !add_file (rows, own, type, error)))
    return NULL;
  return g_steal_pointer (&rows);
}
