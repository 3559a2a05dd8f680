/* Finds the files into which the guest wrote a token or a key. */
#pragma once

#include "project/journal/worker.h"

/* The set of those VmctlDeltas in @changes whose file now holds a secret that it did not before.
 * Goes by the request's "mask". */
GHashTable *vmctl_tokens_find_new (VmctlWorker *worker, GArray *changes);
