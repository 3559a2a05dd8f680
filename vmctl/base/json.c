/* JSON objects with forgiving getters, and as versioned files. */
#include "base/json.h"

#include "base/text.h"

static JsonNode *
member_of_type (JsonObject *object, const char *key, GType type)
{
  JsonNode *node = object != NULL ? json_object_get_member (object, key) : NULL;

  return node != NULL && json_node_get_value_type (node) == type ? node : NULL;
}

const char *
vmctl_json_string (JsonObject *object, const char *key)
{
  JsonNode *node = member_of_type (object, key, G_TYPE_STRING);

  return node != NULL ? json_node_get_string (node) : NULL;
}

gint64
vmctl_json_int (JsonObject *object, const char *key)
{
  JsonNode *node = member_of_type (object, key, G_TYPE_INT64);

  return node != NULL ? json_node_get_int (node) : 0;
}

gboolean
vmctl_json_bool (JsonObject *object, const char *key)
{
  JsonNode *node = member_of_type (object, key, G_TYPE_BOOLEAN);

  return node != NULL && json_node_get_boolean (node);
}

JsonObject *
vmctl_json_object (JsonObject *object, const char *key)
{
  JsonNode *node = member_of_type (object, key, JSON_TYPE_OBJECT);

  return node != NULL ? json_node_get_object (node) : NULL;
}

JsonArray *
vmctl_json_array (JsonObject *object, const char *key)
{
  JsonNode *node = member_of_type (object, key, JSON_TYPE_ARRAY);

  return node != NULL ? json_node_get_array (node) : NULL;
}

void
vmctl_json_set_bytes (JsonObject *object, const char *key, const char *bytes)
{
  g_autofree char *text = bytes != NULL ? vmctl_text_escape_bytes (bytes) : NULL;

  json_object_set_string_member (object, key, text);
}

char *
vmctl_json_dup_bytes (JsonObject *object, const char *key)
{
  const char *text = vmctl_json_string (object, key);

  return text != NULL ? vmctl_text_unescape_bytes (text) : NULL;
}

void
vmctl_json_set_strv (JsonObject *object, const char *key, const char *const *strv)
{
  json_object_set_array_member (object, key, json_array_new ());
  for (; strv != NULL && *strv != NULL; strv++)
    vmctl_json_append_string (object, key, *strv);
}

void
vmctl_json_append_string (JsonObject *object, const char *key, const char *bytes)
{
  g_autofree char *text = vmctl_text_escape_bytes (bytes);

  if (vmctl_json_array (object, key) == NULL)
    json_object_set_array_member (object, key, json_array_new ());
  /* json_array_add_string_element() turns "" into null in some versions. */
  json_array_add_element (vmctl_json_array (object, key),
                          json_node_init_string (json_node_alloc (), text));
}

GStrv
vmctl_json_dup_strv (JsonObject *object, const char *key)
{
  JsonArray *array = vmctl_json_array (object, key);
  guint length = array != NULL ? json_array_get_length (array) : 0;
  GStrv strv = g_new0 (char *, length + 1);

  for (guint i = 0; i < length; i++)
    {
      JsonNode *node = json_array_get_element (array, i);

      strv[i] = vmctl_text_unescape_bytes (
          json_node_get_value_type (node) == G_TYPE_STRING ? json_node_get_string (node) : "");
    }
  return strv;
}

JsonObject *
vmctl_json_new (const char *key, const char *value)
{
  JsonObject *object = json_object_new ();

  vmctl_json_set_bytes (object, key, value);
  return object;
}

static void
copy_member (JsonObject *from, const char *key, JsonNode *node, gpointer object)
{
  json_object_set_member (object, key, json_node_copy (node));
}

void
vmctl_json_update (JsonObject *object, JsonObject *from)
{
  json_object_foreach_member (from, copy_member, object);
}

void
vmctl_json_copy (JsonObject *object, JsonObject *from, const char *const *keys)
{
  for (; from != NULL && *keys != NULL; keys++)
    if (json_object_has_member (from, *keys))
      json_object_set_member (object, *keys, json_object_dup_member (from, *keys));
}
