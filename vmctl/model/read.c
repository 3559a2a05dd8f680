/* Reads a value from JSON, by its type's table. Nothing that is missing or malformed reads as 0. */
#include "base/error.h"
#include "base/text.h"
#include "model/table.h"

static gboolean
expect (JsonNode *node, GType type, const char *what, GError **error)
{
  return json_node_get_value_type (node) == type
         || vmctl_fail (error, INVALID_DATA, "%s was expected", what);
}

static gboolean
read_integer (const VmctlField *field, gint64 number, gpointer value, GError **error)
{
  gint64 most = field->size == sizeof (gint64)    ? G_MAXINT64
                : field->size == sizeof (guint16) ? G_MAXUINT16
                : field->is_signed                ? G_MAXINT
                                                  : (gint64) G_MAXUINT;

  if (number > most || number < (field->is_signed ? -most - 1 : 0))
    return vmctl_fail (error, INVALID_DATA, "%" G_GINT64_FORMAT " is out of range", number);
  if (field->size == sizeof (gint64))
    MEMBER (gint64, value, field) = number;
  else if (field->size == sizeof (guint16))
    MEMBER (guint16, value, field) = (guint16) number;
  else
    MEMBER (guint, value, field) = (guint) number;
  return TRUE;
}

static gboolean
read_string (const VmctlField *field, const char *text, gpointer value, GError **error)
{
  if (field->names == NULL)
    MEMBER (char *, value, field) =
        field->kind == VMCTL_FIELD_BYTES ? vmctl_text_unescape_bytes (text) : g_strdup (text);
  else if (vmctl_enum_parse (field->names, text) >= 0)
    MEMBER (int, value, field) = vmctl_enum_parse (field->names, text);
  else
    return vmctl_fail (error, INVALID_DATA, "the word is not one that this vmctl knows");
  return TRUE;
}

static gboolean
read_strv (JsonArray *array, GStrv *strv, GError **error)
{
  *strv = g_new0 (char *, json_array_get_length (array) + 1);
  for (guint i = 0; i < json_array_get_length (array); i++)
    {
      if (!expect (json_array_get_element (array, i), G_TYPE_STRING, "a list of texts", error))
        return FALSE;
      (*strv)[i] = vmctl_text_unescape_bytes (json_array_get_string_element (array, i));
    }
  return TRUE;
}

static gboolean read_member (const VmctlField *field, VmctlPresence presence, JsonNode *node,
                             gpointer value, GError **error);

static gboolean
read_map (const VmctlType *pair, JsonObject *object, GPtrArray **list, GError **error)
{
  g_autoptr (GList) keys = json_object_get_members (object);

  *list = vmctl_list_new (pair);
  for (const GList *key = keys; key != NULL; key = key->next)
    {
      gpointer entry = g_malloc0 (pair->size);

      g_ptr_array_add (*list, entry);
      if (!read_string (&pair->get_fields ()[0], key->data, entry, error)
          || !read_member (&pair->get_fields ()[1], VMCTL_REQUIRED,
                           json_object_get_member (object, key->data), entry, error))
        return FALSE;
    }
  return TRUE;
}

static gboolean
read_field (const VmctlField *field, JsonNode *node, gpointer value, GError **error)
{
  gpointer member = G_STRUCT_MEMBER_P (value, field->offset);

  switch (field->kind)
    {
    case VMCTL_FIELD_INT:
      return expect (node, G_TYPE_INT64, "a whole number", error)
             && read_integer (field, json_node_get_int (node), value, error);
    case VMCTL_FIELD_MAYBE_INT:
      if (!expect (node, G_TYPE_INT64, "a whole number", error))
        return FALSE;
      *(VmctlMaybe *) member = VMCTL_SOME (json_node_get_int (node));
      return TRUE;
    case VMCTL_FIELD_BOOL:
    case VMCTL_FIELD_MAYBE_BOOL:
      if (!expect (node, G_TYPE_BOOLEAN, "true or false", error))
        return FALSE;
      if (field->kind == VMCTL_FIELD_BOOL)
        *(gboolean *) member = json_node_get_boolean (node);
      else
        *(VmctlMaybe *) member = VMCTL_SOME (json_node_get_boolean (node));
      return TRUE;
    case VMCTL_FIELD_REAL:
      if (json_node_get_value_type (node) != G_TYPE_INT64
          && !expect (node, G_TYPE_DOUBLE, "a number", error))
        return FALSE;
      *(double *) member = json_node_get_double (node);
      return TRUE;
    case VMCTL_FIELD_STRV:
      return expect (node, JSON_TYPE_ARRAY, "a list", error)
             && read_strv (json_node_get_array (node), member, error);
    case VMCTL_FIELD_LIST:
      if (expect (node, JSON_TYPE_ARRAY, "a list", error))
        *(gpointer *) member =
            vmctl_list_from_json (field->type, json_node_get_array (node), error);
      return *(gpointer *) member != NULL;
    case VMCTL_FIELD_STRUCT:
      if (expect (node, JSON_TYPE_OBJECT, "an object", error))
        *(gpointer *) member =
            vmctl_value_from_json (field->type, json_node_get_object (node), error);
      return *(gpointer *) member != NULL;
    case VMCTL_FIELD_MAP:
      return expect (node, JSON_TYPE_OBJECT, "an object", error)
             && read_map (field->type, json_node_get_object (node), member, error);
    case VMCTL_FIELD_JSON:
      *(JsonNode **) member = json_node_copy (node);
      return TRUE;
    default:
      return expect (node, G_TYPE_STRING, "a text", error)
             && read_string (field, json_node_get_string (node), value, error);
    }
}

/* @node is NULL if the object has no member for @field. */
static gboolean
read_member (const VmctlField *field, VmctlPresence presence, JsonNode *node, gpointer value,
             GError **error)
{
  if (node != NULL && !JSON_NODE_HOLDS_NULL (node))
    {
      if (read_field (field, node, value, error))
        return TRUE;
      g_prefix_error (error, "in '%s', ", vmctl_field_key (field));
      return FALSE;
    }
  if (presence == VMCTL_REQUIRED)
    return vmctl_fail (error, INVALID_DATA, "'%s' is missing", vmctl_field_key (field));
  if (vmctl_field_is_list (field) && presence < VMCTL_NULLABLE)
    MEMBER (gpointer, value, field) = field->kind == VMCTL_FIELD_STRV
                                          ? (gpointer) g_new0 (char *, 1)
                                          : vmctl_list_new (field->type);
  return TRUE;
}

static gboolean
read_fields (const VmctlType *type, JsonObject *object, gpointer value, GError **error)
{
  VMCTL_FOREACH_FIELD (field, type)
    if (vmctl_field_applies (type, field, value)
        && !(
            field->kind == VMCTL_FIELD_INLINE
                ? read_fields (field->type, object, G_STRUCT_MEMBER_P (value, field->offset), error)
                : read_member (field, vmctl_field_presence (type, field, value),
                               json_object_get_member (object, vmctl_field_key (field)), value,
                               error)))
      return FALSE;
  return TRUE;
}

gpointer
vmctl_value_from_json (const VmctlType *type, JsonObject *object, GError **error)
{
  gpointer value = g_malloc0 (type->size);

  if (object != NULL && read_fields (type, object, value, error))
    return value;
  vmctl_value_free (type, value);
  return NULL;
}

gpointer
vmctl_value_parse (const VmctlType *type, const char *text, gsize size, GError **error)
{
  g_autoptr (JsonObject) object = vmctl_json_parse (text, size, error);

  return vmctl_value_from_json (type, object, error);
}

GPtrArray *
vmctl_list_from_json (const VmctlType *type, JsonArray *array, GError **error)
{
  g_autoptr (GPtrArray) list = vmctl_list_new (type);

  for (guint i = 0; i < json_array_get_length (array); i++)
    {
      JsonNode *node = json_array_get_element (array, i);
      gpointer value = expect (node, JSON_TYPE_OBJECT, "a list of objects", error)
                           ? vmctl_value_from_json (type, json_node_get_object (node), error)
                           : NULL;

      if (value == NULL)
        return NULL;
      g_ptr_array_add (list, value);
    }
  return g_steal_pointer (&list);
}
