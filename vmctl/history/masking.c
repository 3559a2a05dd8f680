/* The mask for what is shown of one session. */
#include "history/masking.h"

#include "base/program.h"
#include "base/text.h"
#include "history/record.h"
#include "history/stored.h"
#include "redact/fingerprint.h"

#define FINGERPRINTS "fingerprints"
#define MAX_ANCESTORS 64

void
vmctl_masking_note_secrets (JsonObject *request, JsonArray *credentials)
{
  if (request == NULL)
    return;

  JsonArray *fingerprints = json_array_new ();

  for (guint i = 0; i < json_array_get_length (credentials); i++)
    for (const char *const *key = VMCTL_ARGV ("value", "stand_in"); *key != NULL; key++)
      {
        g_autofree char *secret =
            vmctl_json_dup_bytes (json_array_get_object_element (credentials, i), *key);

        vmctl_fingerprints_add (fingerprints, secret);
      }
  json_object_set_array_member (request, FINGERPRINTS, fingerprints);
}

static void
gather (VmctlStore *store, JsonObject *record, int depth, JsonArray *all)
{
  g_autofree char *dir = vmctl_session_dir (store, vmctl_json_string (record, "id"));
  g_autoptr (JsonObject) request = vmctl_session_load_request (dir, record, NULL);
  JsonArray *own = vmctl_json_array (request, FINGERPRINTS);
  const char *id = vmctl_json_string (record, "parent");
  g_autoptr (JsonObject) parent =
      id != NULL && depth < MAX_ANCESTORS && vmctl_check_name ("session", id, NULL)
          ? vmctl_session_load (store, id, NULL)
          : NULL;

  for (guint i = 0; own != NULL && i < json_array_get_length (own); i++)
    json_array_add_element (all, json_array_dup_element (own, i));
  if (parent != NULL)
    gather (store, parent, depth + 1, all);
}

void
vmctl_masking_choose_session (VmctlMask *mask, VmctlStore *store, JsonObject *record)
{
  g_autoptr (JsonArray) fingerprints = json_array_new ();

  gather (store, record, 0, fingerprints);
  vmctl_mask_set_fingerprints (mask, fingerprints);
}

VmctlMask *
vmctl_masking_load (VmctlStore *store, JsonObject *record, GError **error)
{
  VmctlMask *mask = vmctl_mask_load (store, error);

  if (mask != NULL)
    vmctl_masking_choose_session (mask, store, record);
  return mask;
}

void
vmctl_masking_apply_to_record (VmctlMask *mask, JsonObject *record)
{
  for (const char *const *key =
           VMCTL_ARGV ("command", "prompt", "denied", "warnings", "hidden", "refused");
       *key != NULL; key++)
    vmctl_mask_member (mask, record, *key);
}
