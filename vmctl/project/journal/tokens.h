/* Finds the files into which the guest wrote a token or a key. */
#pragma once

#include "project/journal/history.h"

/* The set of those VmctlChanges in @changes whose file now holds a secret that it did not before.
 * Goes by the request's "mask". */
GHashTable *vmctl_tokens_find_new (VmctlHistory *history, GArray *changes);
