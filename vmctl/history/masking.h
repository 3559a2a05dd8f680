/* The mask for what is shown of one session. The fingerprints of its secrets are in its request,
 * which the seal covers, and which no export holds. */
#pragma once

#include "history/record.h"
#include "redact/mask.h"

/* Adds the fingerprints of @secrets, which are VmctlSecrets, to @request unless that is NULL. */
void vmctl_masking_note_secrets (VmctlStoredRequest *request, const GPtrArray *secrets);

/* Has @mask know the secrets of @record's session, and of those that it was resumed from. */
void vmctl_masking_choose_session (VmctlMask *mask, VmctlStore *store, const VmctlRecord *record);

/* A new mask that knows those secrets. */
VmctlMask *vmctl_masking_load (VmctlStore *store, const VmctlRecord *record, GError **error);
