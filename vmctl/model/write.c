/* Writes a value as JSON, by its type's table. */
#include "base/text.h"
#include "model/table.h"

static gboolean
is_unset (const VmctlField *field, gconstpointer value)
{
  const char *member = G_STRUCT_MEMBER_P (value, field->offset);

  if (field->kind == VMCTL_FIELD_MAYBE_INT || field->kind == VMCTL_FIELD_MAYBE_BOOL)
    return !MEMBER (VmctlMaybe, value, field).is_set;
  for (gsize i = 0; i < field->size; i++)
    if (member[i] != 0)
      return FALSE;
  return TRUE;
}

static gint64
get_integer (const VmctlField *field, gconstpointer value)
{
  if (field->size == sizeof (guint16))
    return MEMBER (guint16, value, field);
  if (field->size == sizeof (gint64))
    return MEMBER (gint64, value, field);
  return field->is_signed ? (gint64) MEMBER (int, value, field) : MEMBER (guint, value, field);
}

static JsonNode *
write_bytes (const char *bytes)
{
  g_autofree char *text = vmctl_text_escape_bytes (bytes);

  return json_node_init_string (json_node_alloc (), text);
}

static JsonNode *
take_array (JsonArray *array)
{
  g_autoptr (JsonArray) owned = array;

  return json_node_init_array (json_node_alloc (), owned);
}

static JsonNode *
take_object (JsonObject *object)
{
  g_autoptr (JsonObject) owned = object;

  return json_node_init_object (json_node_alloc (), owned);
}

static JsonArray *
write_strv (char **strv)
{
  JsonArray *array = json_array_new ();

  for (; strv != NULL && *strv != NULL; strv++)
    json_array_add_element (array, write_bytes (*strv));
  return array;
}

static JsonNode *write_field (const VmctlField *field, gconstpointer value);

static JsonObject *
write_map (const VmctlType *pair, const GPtrArray *list)
{
  JsonObject *object = json_object_new ();

  for (guint i = 0; list != NULL && i < list->len; i++)
    {
      g_autoptr (JsonNode) key = write_field (&pair->get_fields ()[0], list->pdata[i]);

      json_object_set_member (object, json_node_get_string (key),
                              write_field (&pair->get_fields ()[1], list->pdata[i]));
    }
  return object;
}

static JsonNode *
write_field (const VmctlField *field, gconstpointer value)
{
  gboolean has_zero = vmctl_field_is_list (field) || field->kind == VMCTL_FIELD_INT
                      || field->kind == VMCTL_FIELD_BOOL || field->kind == VMCTL_FIELD_REAL
                      || (field->names != NULL && *field->names[0] != '\0');

  if (is_unset (field, value) && (!has_zero || field->presence == VMCTL_NULLABLE))
    return json_node_new (JSON_NODE_NULL);
  switch (field->kind)
    {
    case VMCTL_FIELD_TEXT:
      return json_node_init_string (json_node_alloc (), MEMBER (char *, value, field));
    case VMCTL_FIELD_BYTES:
      return write_bytes (MEMBER (char *, value, field));
    case VMCTL_FIELD_STRV:
      return take_array (write_strv (MEMBER (GStrv, value, field)));
    case VMCTL_FIELD_INT:
      return json_node_init_int (json_node_alloc (), get_integer (field, value));
    case VMCTL_FIELD_BOOL:
      return json_node_init_boolean (json_node_alloc (), MEMBER (gboolean, value, field) != 0);
    case VMCTL_FIELD_REAL:
      return json_node_init_double (json_node_alloc (), MEMBER (double, value, field));
    case VMCTL_FIELD_MAYBE_INT:
      return json_node_init_int (json_node_alloc (), MEMBER (VmctlMaybe, value, field).value);
    case VMCTL_FIELD_MAYBE_BOOL:
      return json_node_init_boolean (json_node_alloc (),
                                     MEMBER (VmctlMaybe, value, field).value != 0);
    case VMCTL_FIELD_ENUM:
    case VMCTL_FIELD_TAG:
      g_assert (field->names != NULL);
      return json_node_init_string (json_node_alloc (), field->names[MEMBER (guint, value, field)]);
    case VMCTL_FIELD_STRUCT:
      return take_object (vmctl_value_to_json (field->type, MEMBER (gpointer, value, field)));
    case VMCTL_FIELD_LIST:
      return take_array (vmctl_list_to_json (field->type, MEMBER (GPtrArray *, value, field)));
    case VMCTL_FIELD_MAP:
      return take_object (write_map (field->type, MEMBER (GPtrArray *, value, field)));
    default:
      return json_node_copy (MEMBER (JsonNode *, value, field));
    }
}

static gboolean
is_left_out (const VmctlField *field, VmctlPresence presence, gconstpointer value)
{
  if (presence != VMCTL_OPTIONAL && presence != VMCTL_IF_SET)
    return FALSE;
  if (is_unset (field, value))
    return TRUE;
  return presence == VMCTL_OPTIONAL && vmctl_field_is_list (field)
         && (field->kind == VMCTL_FIELD_STRV ? *MEMBER (GStrv, value, field) == NULL
                                             : MEMBER (GPtrArray *, value, field)->len == 0);
}

static JsonObject *
write_fields (const VmctlType *type, gconstpointer value, JsonObject *object)
{
  VMCTL_FOREACH_FIELD (field, type)
    {
      if (!vmctl_field_applies (type, field, value)
          || is_left_out (field, vmctl_field_presence (type, field, value), value))
        continue;
      if (field->kind == VMCTL_FIELD_INLINE)
        write_fields (field->type, G_STRUCT_MEMBER_P (value, field->offset), object);
      else
        json_object_set_member (object, vmctl_field_key (field), write_field (field, value));
    }
  return object;
}

JsonObject *
vmctl_value_to_json (const VmctlType *type, gconstpointer value)
{
  return value != NULL ? write_fields (type, value, json_object_new ()) : NULL;
}

char *
vmctl_value_print (const VmctlType *type, gconstpointer value)
{
  g_autoptr (JsonObject) object = vmctl_value_to_json (type, value);

  return vmctl_json_print (object, VMCTL_JSON_LINE);
}

gboolean
vmctl_value_equal (const VmctlType *type, gconstpointer a, gconstpointer b)
{
  g_autofree char *text_of_a = vmctl_value_print (type, a);
  g_autofree char *text_of_b = vmctl_value_print (type, b);

  return g_str_equal (text_of_a, text_of_b);
}

JsonArray *
vmctl_list_to_json (const VmctlType *type, const GPtrArray *list)
{
  JsonArray *array = json_array_new ();

  for (guint i = 0; list != NULL && i < list->len; i++)
    json_array_add_object_element (array, vmctl_value_to_json (type, list->pdata[i]));
  return array;
}
