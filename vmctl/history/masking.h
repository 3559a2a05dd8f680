/* The mask for what is shown of one session. The fingerprints of its secrets are in its request,
 * which the seal covers, and which no export holds. */
#pragma once

#include "redact/mask.h"

/* Before a start. @credentials are as vmctl_credentials_gather() gives them. */
void vmctl_masking_note_secrets (JsonObject *request, JsonArray *credentials);

/* Has @mask know the secrets of @record's session, and of those that it was resumed from. */
void vmctl_masking_choose_session (VmctlMask *mask, VmctlStore *store, JsonObject *record);

/* A new mask that knows them. */
VmctlMask *vmctl_masking_load (VmctlStore *store, JsonObject *record, GError **error);

/* Masks what the user or the guest wrote in a record, or in the description of one. */
void vmctl_masking_apply_to_record (VmctlMask *mask, JsonObject *record);
