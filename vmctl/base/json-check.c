/* JSON files that show any change to their value. */
#include "base/json-check.h"

#include "base/crypto.h"
#include "base/error.h"
#include "base/json.h"
#include "base/program.h"

/* Checks are stored, so what the print functions write can never change. That is why json-glib,
 * whose escapes differ between versions, doesn't write it. */
static void print_value (GString *text, JsonNode *node);

static void
print_string (GString *text, const char *string)
{
  static const char special[] = "\"\\\b\f\n\r\t";
  static const char escaped[] = "\"\\bfnrt";

  g_string_append_c (text, '"');
  for (const char *c = string; *c != '\0'; c++)
    {
      const char *found = strchr (special, *c);

      if (found != NULL)
        g_string_append_printf (text, "\\%c", escaped[found - special]);
      else if ((guchar) *c < ' ')
        g_string_append_printf (text, "\\u%04x", *c);
      else
        g_string_append_c (text, *c);
    }
  g_string_append_c (text, '"');
}

static void
print_object (GString *text, JsonObject *object, const char *const *left_out)
{
  g_autoptr (GList) keys = g_list_sort (json_object_get_members (object), (GCompareFunc) strcmp);
  const char *separator = "";

  g_string_append_c (text, '{');
  for (const GList *key = keys; key != NULL; key = key->next)
    {
      if (left_out != NULL && g_strv_contains (left_out, key->data))
        continue;
      g_string_append (text, separator);
      print_string (text, key->data);
      g_string_append_c (text, ':');
      print_value (text, json_object_get_member (object, key->data));
      separator = ",";
    }
  g_string_append_c (text, '}');
}

static void
print_array (GString *text, JsonArray *array)
{
  g_string_append_c (text, '[');
  for (guint i = 0; i < json_array_get_length (array); i++)
    {
      g_string_append (text, i > 0 ? "," : "");
      print_value (text, json_array_get_element (array, i));
    }
  g_string_append_c (text, ']');
}

static void
print_value (GString *text, JsonNode *node)
{
  GType type = json_node_get_value_type (node);
  char number[G_ASCII_DTOSTR_BUF_SIZE];

  if (type == JSON_TYPE_OBJECT)
    print_object (text, json_node_get_object (node), NULL);
  else if (type == JSON_TYPE_ARRAY)
    print_array (text, json_node_get_array (node));
  else if (type == G_TYPE_STRING)
    print_string (text, json_node_get_string (node));
  else if (type == G_TYPE_INT64)
    g_string_append_printf (text, "%" G_GINT64_FORMAT, json_node_get_int (node));
  else if (type == G_TYPE_DOUBLE)
    g_string_append (text,
                     g_ascii_formatd (number, sizeof number, "%.16e", json_node_get_double (node)));
  else if (type == G_TYPE_BOOLEAN)
    g_string_append (text, json_node_get_boolean (node) ? "true" : "false");
  else
    g_string_append (text, "null");
}

static char *
digest_parsed (JsonObject *object, const char *const *left_out)
{
  g_autoptr (GString) text = g_string_new (NULL);

  print_object (text, object, left_out);
  return vmctl_digest (text->str, text->len);
}

char *
vmctl_json_digest (JsonObject *object, const char *const *left_out)
{
  /* A reader sees what json-glib makes of the printed value, which may differ from @object. */
  g_autofree char *text = vmctl_json_print (object, FALSE);
  g_autoptr (JsonObject) parsed = vmctl_json_parse (text, strlen (text), NULL);

  return digest_parsed (parsed != NULL ? parsed : object, left_out);
}

gboolean
vmctl_json_save_checked (JsonObject *object, const char *path, GError **error)
{
  json_object_set_int_member (object, "format", VMCTL_JSON_FORMAT);

  g_autofree char *check = vmctl_json_digest (object, VMCTL_ARGV (VMCTL_JSON_CHECK));

  json_object_set_string_member (object, VMCTL_JSON_CHECK, check);
  return vmctl_json_save (object, path, error);
}

JsonObject *
vmctl_json_load_checked (const char *path, GError **error)
{
  g_autoptr (JsonObject) object = vmctl_json_load (path, error);

  if (object == NULL || !json_object_has_member (object, VMCTL_JSON_CHECK))
    return g_steal_pointer (&object);

  g_autofree char *check = digest_parsed (object, VMCTL_ARGV (VMCTL_JSON_CHECK));

  if (g_strcmp0 (check, vmctl_json_string (object, VMCTL_JSON_CHECK)) != 0)
    return vmctl_fail_null (error, INVALID_DATA,
                            "%s has changed since vmctl wrote it\n" VMCTL_JSON_DAMAGE_ADVICE, path);
  return g_steal_pointer (&object);
}
