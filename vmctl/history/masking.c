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

static void
gather (VmctlStore *store, const VmctlRecord *record, int depth, GPtrArray *all)
{
  g_autoptr (VmctlStoredRequest) request = vmctl_session_load_request (record, NULL);
  const char *id = record->start.parent;
  g_autoptr (VmctlRecord) parent =
      id != NULL && depth < MAX_ANCESTORS && vmctl_check_name ("session", id, NULL)
          ? vmctl_session_load (store, id, NULL)
          : NULL;

  if (request != NULL)
    g_ptr_array_extend_and_steal (all, g_steal_pointer (&request->fingerprints));
  if (parent != NULL)
    gather (store, parent, depth + 1, all);
}

void
vmctl_masking_choose_session (VmctlMask *mask, VmctlStore *store, const VmctlRecord *record)
{
  g_autoptr (GPtrArray) fingerprints = vmctl_list_new (&vmctl_fingerprint_type);

  gather (store, record, 0, fingerprints);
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
