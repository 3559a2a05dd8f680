/* The hosts that a guest was denied, for a closing summary or a failed build. */
#pragma once

#include "model/event.h"

/* Adds a VmctlDenial to @denials if @event is a new one, and a person might still read the list. */
void vmctl_denials_note (GPtrArray *denials, const VmctlEvent *event);
