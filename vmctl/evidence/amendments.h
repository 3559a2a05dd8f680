/* Says what `session allow` added while a session ran. */
#pragma once

#include "model/event.h"

/* The source of the rules that `session allow` adds. */
#define VMCTL_SOURCE_SESSION_ALLOW "session allow"

/* Adds a sentence to *@loosened, which may be NULL, for each such rule in @event that has none yet.
 * @event may be of any type. */
void vmctl_amendments_note (GStrv *loosened, const VmctlEvent *event);
