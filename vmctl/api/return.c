/* Turns the library's own values and errors into those that a caller gets. */
#include "api/objects-private.h"

JsonNode *
vmctl_return_object (JsonObject *object, GError **error)
{
  g_autoptr (JsonObject) owned = object;

  vmctl_error_publish (error);
  return owned != NULL ? json_node_init_object (json_node_alloc (), owned) : NULL;
}

JsonNode *
vmctl_return_list (const VmctlType *type, GPtrArray *list, GError **error)
{
  g_autoptr (GPtrArray) owned = list;
  g_autoptr (JsonArray) array = owned != NULL ? vmctl_list_to_json (type, owned) : NULL;

  vmctl_error_publish (error);
  return array != NULL ? json_node_init_array (json_node_alloc (), array) : NULL;
}

JsonNode *
vmctl_return_any (const VmctlType *type, gpointer value, GError **error)
{
  JsonObject *object = value != NULL ? vmctl_value_to_json (type, value) : NULL;

  vmctl_value_free (type, value);
  return vmctl_return_object (object, error);
}
