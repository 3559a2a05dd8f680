/* Masks the secrets in what a person is shown: tokens of the formats in share/output.yaml, and the
 * values whose fingerprints it has. Unlike the filter, it leaves all else as it is. Texts are
 * UTF-8. */
#pragma once

#include "redact/filter.h"

typedef struct VmctlMask VmctlMask;

VmctlMask *vmctl_mask_load (VmctlStore *store, GError **error);
void vmctl_mask_free (VmctlMask *mask);

/* In place of any earlier ones. */
void vmctl_mask_set_fingerprints (VmctlMask *mask, JsonArray *fingerprints);

/* For a jail: what vmctl_mask_new() makes the same mask from. It belongs to @mask. */
JsonObject *vmctl_mask_describe (VmctlMask *mask);
VmctlMask *vmctl_mask_new (JsonObject *description, GError **error);

/* The VmctlSpans of the secrets in @text, in order and apart. A secret is found even if colours or
 * invisible characters are strewn into it. */
GArray *vmctl_mask_find (VmctlMask *mask, const char *text, gsize size);

/* Appends @text from @start up to @end to @out, with the replacement of each span that begins
 * there. *@next is the first span that may reach that far, and is moved on. */
void vmctl_mask_append (GString *out, const char *text, gsize start, gsize end, const GArray *spans,
                        guint *next);

/* Masks each text in the member @key, at any depth. A member named "patch" is read as one.
 * Copies of a node share its text, so they are masked too. */
void vmctl_mask_member (VmctlMask *mask, JsonObject *object, const char *key);

/* The same for all members, but for those that hold vmctl's own words and ids. */
void vmctl_mask_object (VmctlMask *mask, JsonObject *object);

/* The set of secrets in a file's content, which may be any bytes. Empty for a binary file. */
GHashTable *vmctl_mask_list_secrets (VmctlMask *mask, const char *bytes, gsize size);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (VmctlMask, vmctl_mask_free)
