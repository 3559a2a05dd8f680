/* Turns network events into log entries, in bounded space whatever the guest does. Repeats are
 * counted, and written ever less often. A flood of different names is folded into one entry for
 * their domain, and leaves room for the others. */
#pragma once

#include "net/report.h"

/* The reason of an entry that stands for those that were beyond the budget. */
#define VMCTL_TALLY_FOLDED "too many to list"

typedef struct VmctlTally VmctlTally;

/* With @is_timed, entries come by themselves from the default main context. */
VmctlTally *vmctl_tally_new (VmctlReportFunc write, gpointer data, gboolean is_timed);
void vmctl_tally_free (VmctlTally *tally);

/* The count of @event is 1 for an attempt, and 0 for further bytes of one that was counted. */
void vmctl_tally_add (VmctlTally *tally, const VmctlEvent *event);
/* Lets a second go by, and writes what is due. FALSE once nothing is waiting. */
gboolean vmctl_tally_tick (VmctlTally *tally);
/* Writes everything that is waiting. */
void vmctl_tally_flush (VmctlTally *tally);
