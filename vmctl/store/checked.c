/* Stored files that show any change to their value. */
#include "store/checked.h"

#include "base/crypto.h"
#include "base/error.h"

#define CHECK "check"

char *
vmctl_json_digest (JsonObject *object)
{
  json_object_remove_member (object, CHECK);
  if (!json_object_has_member (object, "format"))
    json_object_set_int_member (object, "format", VMCTL_JSON_FORMAT);

  g_autofree char *text = vmctl_json_print (object, VMCTL_JSON_CANONICAL);

  /* Checks are stored, so this text must never change. It spells a control character in lower case,
   * as \u001b, where Jansson has \u001B. */
  for (char *escape = text; (escape = strchr (escape, '\\')) != NULL; escape += 2)
    if (escape[1] == 'u')
      escape[5] = g_ascii_tolower (escape[5]);
  return vmctl_digest (text, strlen (text));
}

gboolean
vmctl_value_save_checked (const VmctlType *type, gconstpointer value, const char *path,
                          char **check, GError **error)
{
  g_autoptr (JsonObject) object = vmctl_value_to_json (type, value);
  g_autofree char *digest = vmctl_json_digest (object);

  json_object_set_string_member (object, CHECK, digest);
  if (check != NULL)
    {
      g_free (*check);
      *check = g_steal_pointer (&digest);
    }
  return vmctl_json_save (object, path, error);
}

/* The check is taken of the JSON as it was read, and not of a value made from that. So it covers
 * the members that no table names, and still holds after a table has gained a field. */
JsonObject *
vmctl_json_load_checked (const char *path, GError **error)
{
  g_autoptr (JsonObject) object = vmctl_json_load (path, error);
  g_autoptr (JsonNode) stored = object != NULL ? json_object_dup_member (object, CHECK) : NULL;

  if (stored == NULL)
    return g_steal_pointer (&object);

  g_autofree char *check = vmctl_json_digest (object);

  json_object_set_string_member (object, CHECK, check);
  if (!json_node_equal (stored, json_object_get_member (object, CHECK)))
    return vmctl_fail_null (error, INVALID_DATA,
                            "%s has changed since vmctl wrote it\n" VMCTL_JSON_DAMAGE_ADVICE, path);
  return g_steal_pointer (&object);
}

gpointer
vmctl_value_load_checked (const VmctlType *type, const char *path, GError **error)
{
  g_autoptr (JsonObject) object = vmctl_json_load_checked (path, error);

  return vmctl_value_from_file (type, object, path, error);
}
