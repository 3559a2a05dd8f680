/* Finds known secrets in a text without keeping them. A fingerprint holds a secret's length, and 48
 * bits of two salted hashes. That is too little to confirm a guess at a random key, but enough for
 * a weak password, so fingerprints must not leave the user's store. */
#pragma once

#include "redact/filter.h"

/* Adds the VmctlFingerprints of @secret to @fingerprints. A secret of under four bytes gets none:
 * it would be masked all over every text, and the gaps would spell it out. */
void vmctl_fingerprints_add (GPtrArray *fingerprints, const char *secret);

/* Appends a VmctlSpan to @spans for each place where @text holds the secret of @fingerprint. */
void vmctl_fingerprint_find (const VmctlFingerprint *fingerprint, const char *text, gsize size,
                             GArray *spans);
