/* JSON files that show any change to their value. */
#include "store/checked.h"

#include "base/crypto.h"
#include "base/error.h"
#include "base/json.h"
#include "base/program.h"

char *
vmctl_json_digest (JsonObject *object, const char *const *left_out)
{
  g_autoptr (JsonObject) rest = json_object_new ();

  vmctl_json_update (rest, object);
  for (; left_out != NULL && *left_out != NULL; left_out++)
    json_object_remove_member (rest, *left_out);

  g_autofree char *text = vmctl_json_print (rest, VMCTL_JSON_CANONICAL);

  return vmctl_digest (text, strlen (text));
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

  g_autofree char *check = vmctl_json_digest (object, VMCTL_ARGV (VMCTL_JSON_CHECK));

  if (g_strcmp0 (check, vmctl_json_string (object, VMCTL_JSON_CHECK)) != 0)
    return vmctl_fail_null (error, INVALID_DATA,
                            "%s has changed since vmctl wrote it\n" VMCTL_JSON_DAMAGE_ADVICE, path);
  return g_steal_pointer (&object);
}
