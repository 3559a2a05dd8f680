/* JSON as text: carries values between Jansson's trees and json-glib's. */
#include "base/json-text.h"

#include "base/error.h"
#include "base/text.h"

/* Both libraries export a function of this name, and a call could reach either. So this file, the
 * only one that uses Jansson, hides Jansson's and takes the members out of an object instead. */
#define json_object_iter_next never_called
#include <jansson.h>
#undef json_object_iter_next

G_DEFINE_AUTOPTR_CLEANUP_FUNC (json_t, json_decref)

static json_t *to_jansson (JsonNode *node);

static void
add_member (JsonObject *object, const char *key, JsonNode *node, gpointer target)
{
  g_autofree char *valid = g_utf8_make_valid (key, -1);

  json_object_set_new_nocheck (target, valid, to_jansson (node));
}

static void
add_element (JsonArray *array, guint index, JsonNode *node, gpointer target)
{
  json_array_append_new (target, to_jansson (node));
}

static json_t *
to_jansson (JsonNode *node)
{
  GType type = json_node_get_value_type (node);
  json_t *value = json_null ();

  if (type == JSON_TYPE_OBJECT)
    json_object_foreach_member (json_node_get_object (node), add_member, value = json_object ());
  else if (type == JSON_TYPE_ARRAY)
    json_array_foreach_element (json_node_get_array (node), add_element, value = json_array ());
  else if (type == G_TYPE_INT64)
    value = json_integer (json_node_get_int (node));
  else if (type == G_TYPE_DOUBLE)
    value = json_real (json_node_get_double (node));
  else if (type == G_TYPE_BOOLEAN)
    value = json_boolean (json_node_get_boolean (node));
  else if (type == G_TYPE_STRING && json_node_get_string (node) != NULL)
    {
      g_autofree char *valid = g_utf8_make_valid (json_node_get_string (node), -1);

      value = json_string_nocheck (valid);
    }
  return value;
}

char *
vmctl_json_print_value (JsonNode *node, VmctlJsonStyle style)
{
  static const size_t flags[] = {
    [VMCTL_JSON_LINE] = JSON_COMPACT,
    [VMCTL_JSON_PRETTY] = JSON_INDENT (2),
    [VMCTL_JSON_CANONICAL] = JSON_COMPACT | JSON_SORT_KEYS,
  };
  g_autoptr (json_t) value = to_jansson (node);

  return json_dumps (value, flags[style] | JSON_ENCODE_ANY);
}

char *
vmctl_json_print (JsonObject *object, VmctlJsonStyle style)
{
  g_autoptr (JsonNode) node = json_node_init_object (json_node_alloc (), object);

  return vmctl_json_print_value (node, style);
}

/* Empties the objects in @value. Sets *@is_too_deep where it leaves something out. */
static JsonNode *
from_jansson (json_t *value, guint depth, gboolean *is_too_deep)
{
  JsonNode *node = json_node_alloc ();

  if (json_is_string (value))
    return json_node_init_string (node, json_string_value (value));
  if (json_is_integer (value))
    return json_node_init_int (node, json_integer_value (value));
  if (json_is_real (value))
    return json_node_init_double (node, json_real_value (value));
  if (json_is_boolean (value))
    return json_node_init_boolean (node, json_is_true (value));
  if (json_is_null (value) || (*is_too_deep |= depth == VMCTL_JSON_MAX_DEPTH))
    return json_node_init_null (node);
  if (json_is_array (value))
    {
      g_autoptr (JsonArray) array = json_array_new ();

      for (size_t i = 0; i < json_array_size (value); i++)
        json_array_add_element (array,
                                from_jansson (json_array_get (value, i), depth + 1, is_too_deep));
      return json_node_init_array (node, array);
    }

  g_autoptr (JsonObject) object = json_object_new ();

  for (void *first = NULL; (first = json_object_iter (value)) != NULL;)
    {
      json_object_set_member (
          object, json_object_iter_key (first),
          from_jansson (json_object_iter_value (first), depth + 1, is_too_deep));
      json_object_del (value, json_object_iter_key (first));
    }
  return json_node_init_object (node, object);
}

JsonNode *
vmctl_json_parse_value (const char *text, gsize size, GError **error)
{
  gboolean is_too_deep = FALSE;
  g_autoptr (json_t) value = json_loadb (text, size, 0, NULL);
  g_autoptr (JsonNode) root = value != NULL ? from_jansson (value, 0, &is_too_deep) : NULL;

  if (root == NULL || is_too_deep)
    return vmctl_fail_null (error, INVALID_DATA, "it is not JSON, or is nested more than %d deep",
                            VMCTL_JSON_MAX_DEPTH);
  return g_steal_pointer (&root);
}

JsonObject *
vmctl_json_parse (const char *text, gsize size, GError **error)
{
  g_autoptr (JsonNode) root = vmctl_json_parse_value (text, size, error);

  if (root != NULL && !JSON_NODE_HOLDS_OBJECT (root))
    return vmctl_fail_null (error, INVALID_DATA, "it is not a JSON object");
  return root != NULL ? json_node_dup_object (root) : NULL;
}

char *
vmctl_json_find_fault (const char *text, int *line)
{
  json_error_t fault = { 0 };
  g_autoptr (json_t) value = json_loads (text, 0, &fault);

  *line = fault.line;
  return value == NULL ? vmctl_text_printable (fault.text) : NULL;
}
