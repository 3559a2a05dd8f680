/* The mask for what is shown of one session. */
#include "history/masking.h"

#include "base/text.h"
#include "history/stored.h"
#include "redact/fingerprint.h"

#define MAX_ANCESTORS 64

void
vmctl_masking_note_secrets (VmctlStoredRequest *request, const GPtrArray *secrets)
{
  if (request == NULL)
    return;
  VMCTL_FOREACH (VmctlSecret, secret, secrets)
    {
      vmctl_fingerprints_add (request->fingerprints, secret->value);
      vmctl_fingerprints_add (request->fingerprints, secret->stand_in);
    }
}

void
vmctl_masking_choose_session (VmctlMask *mask, VmctlStore *store, const VmctlRecord *record)
{
  g_autoptr (GPtrArray) fingerprints = vmctl_list_new (&vmctl_fingerprint_type);
  g_autoptr (GPtrArray) ancestors = vmctl_list_new (&vmctl_record_type);

  while (record != NULL && ancestors->len <= MAX_ANCESTORS)
    {
      g_autoptr (VmctlStoredRequest) request = vmctl_session_load_request (record, NULL);
      const char *id = record->start.parent;

      if (request != NULL)
        g_ptr_array_extend_and_steal (fingerprints, g_steal_pointer (&request->fingerprints));
      record = id != NULL && vmctl_check_name ("session", id, NULL)
                   ? vmctl_session_load (store, id, NULL)
                   : NULL;
      g_ptr_array_add (ancestors, (gpointer) record);
    }
  vmctl_mask_set_fingerprints (mask, fingerprints);
}

VmctlMask *
vmctl_masking_load (VmctlStore *store, const VmctlRecord *record, GError **error)
{
  VmctlMask *mask = vmctl_mask_load (store, error);

  if (mask != NULL)
    vmctl_masking_choose_session (mask, store, record);
  return mask;
}
