/* The hosts that a guest was denied. */
#include "net/denials.h"

#include "base/json.h"
#include "base/program.h"

#define MAX_DENIALS 100

void
vmctl_denials_note (JsonArray *denials, JsonObject *entry)
{
  if (g_strcmp0 (vmctl_json_string (entry, "verdict"), "deny") != 0
      || json_array_get_length (denials) >= MAX_DENIALS)
    return;

  /* apt and others first ask for a service record, such as _http._tcp.HOST, and do without. */
  if (vmctl_json_string (entry, "host") != NULL && vmctl_json_string (entry, "host")[0] == '_')
    return;

  for (guint i = 0; i < json_array_get_length (denials); i++)
    {
      JsonObject *known = json_array_get_object_element (denials, i);

      if (g_strcmp0 (vmctl_json_string (known, "host"), vmctl_json_string (entry, "host")) == 0
          && vmctl_json_int (known, "port") == vmctl_json_int (entry, "port"))
        return;
    }

  JsonObject *denial = json_object_new ();

  for (const char *const *key = VMCTL_ARGV ("host", "rule", "reason", "fix"); *key != NULL; key++)
    json_object_set_string_member (denial, *key, vmctl_json_string (entry, *key));
  json_object_set_int_member (denial, "port", vmctl_json_int (entry, "port"));
  json_array_add_object_element (denials, denial);
}
