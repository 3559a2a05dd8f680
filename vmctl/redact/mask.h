/* Masks the secrets in what a person is shown: tokens of the formats in share/output.yaml, and the
 * values that have a fingerprint. Unlike the filter, a mask changes nothing else. */
#pragma once

#include "redact/filter.h"

typedef struct VmctlMask VmctlMask;

VmctlMask *vmctl_mask_load (VmctlStore *store, GError **error);
void vmctl_mask_free (VmctlMask *mask);

/* Takes a reference to the VmctlFingerprints, which replace any earlier ones. */
void vmctl_mask_set_fingerprints (VmctlMask *mask, GPtrArray *fingerprints);

/* Gives what a jail needs to make the same mask. The result belongs to @mask. */
const VmctlMaskSpec *vmctl_mask_describe (VmctlMask *mask);
VmctlMask *vmctl_mask_new (const VmctlMaskSpec *spec, GError **error);

/* Gives the VmctlSpans of the secrets in the UTF-8 @text, sorted and not overlapping. A secret is
 * found even if colours or invisible characters break it up. */
GArray *vmctl_mask_find (VmctlMask *mask, const char *text, gsize size);

/* Appends the part of @text from @start up to @end to @out, with the replacement of each span that
 * begins in that part. *@next is the first span that has not ended by @start, and is advanced. */
void vmctl_mask_append (GString *out, const char *text, gsize start, gsize end, const GArray *spans,
                        guint *next);

/* Replaces *@text, which the caller owns, if it holds a secret. It may be any bytes, or NULL. */
void vmctl_mask_text (VmctlMask *mask, const char **text);

/* Masks each text that @value owns, at any depth, unless its row in the table has the mark
 * VMCTL_UNMASKED. So a new field is masked by default. */
void vmctl_mask_value (VmctlMask *mask, const VmctlType *type, gpointer value);

/* The same for a log's line as it is stored, which may have members that no table names. */
void vmctl_mask_entry (VmctlMask *mask, JsonObject *entry);

/* The set of secrets in a file's content, which may be any bytes. Empty for a binary file. Low
 * rules don't count, since what they mask is no reason for a flag. */
GHashTable *vmctl_mask_list_secrets (VmctlMask *mask, const char *bytes, gsize size);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (VmctlMask, vmctl_mask_free)
