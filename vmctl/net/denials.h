/* Gathers what a guest could not do on the network, for a summary or a failed build. */
#pragma once

#include "model/event.h"

/* Counts @event in @denied or in @failures, two lists of VmctlDenial, if it belongs in one. Gives
 * whether it does. The lists stay short, however many events there are. */
gboolean vmctl_denials_note (GPtrArray *denied, GPtrArray *failures, const VmctlEvent *event);
