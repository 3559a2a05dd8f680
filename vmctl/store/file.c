/* Values as stored files. */
#include "store/file.h"

#include "base/error.h"
#include "base/files.h"

#define MAX_FILE_SIZE (16 << 20)

JsonObject *
vmctl_json_load (const char *path, GError **error)
{
  g_autoptr (GString) text = vmctl_read_file (path, MAX_FILE_SIZE, error);

  if (text == NULL)
    return NULL;

  g_autoptr (JsonObject) object = vmctl_json_parse (text->str, text->len, NULL);
  JsonNode *node = object != NULL ? json_object_get_member (object, "format") : NULL;
  gint64 format = node != NULL && json_node_get_value_type (node) == G_TYPE_INT64
                      ? json_node_get_int (node)
                      : 0;

  if (format < 1)
    return vmctl_fail_null (error, INVALID_DATA, "%s is damaged\n" VMCTL_JSON_DAMAGE_ADVICE, path);
  if (format > VMCTL_JSON_FORMAT)
    return vmctl_fail_null (error, NOT_SUPPORTED,
                            "%s has format %" G_GINT64_FORMAT
                            ", and this vmctl reads up to %d\nUpgrade vmctl.",
                            path, format, VMCTL_JSON_FORMAT);
  return g_steal_pointer (&object);
}

gboolean
vmctl_json_save (JsonObject *object, const char *path, GError **error)
{
  json_object_set_int_member (object, "format", VMCTL_JSON_FORMAT);

  g_autofree char *text = vmctl_json_print (object, VMCTL_JSON_PRETTY);

  return vmctl_write_file (path, text, -1, error);
}

gpointer
vmctl_value_from_file (const VmctlType *type, JsonObject *object, const char *path, GError **error)
{
  g_autoptr (GError) flaw = NULL;
  gpointer value = vmctl_value_from_json (type, object, &flaw);

  if (flaw != NULL)
    return vmctl_fail_null (error, INVALID_DATA, "%s is damaged: %s\n" VMCTL_JSON_DAMAGE_ADVICE,
                            path, flaw->message);
  return value;
}

gpointer
vmctl_value_load (const VmctlType *type, const char *path, GError **error)
{
  g_autoptr (JsonObject) object = vmctl_json_load (path, error);

  return vmctl_value_from_file (type, object, path, error);
}

gboolean
vmctl_value_save (const VmctlType *type, gconstpointer value, const char *path, GError **error)
{
  g_autoptr (JsonObject) object = vmctl_value_to_json (type, value);

  return vmctl_json_save (object, path, error);
}
