/* Pins a held change by a digest, so that what the user was shown is what they apply. */
#pragma once

#include "project/journal/state.h"

/* The digest of a change at the view's @path. Each state that has bytes must have its digest. */
char *vmctl_pin_digest (const char *path, const VmctlState *before, const VmctlState *after);

/* The digest that a diff gives for a rename: it stands for both of its ends. */
char *vmctl_pin_join (const char *from, const char *to);

/* The set of the single changes that a diff's @digests stand for; NULL for NULL. */
GHashTable *vmctl_pin_collect (GStrv digests);
