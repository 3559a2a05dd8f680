/* Ends a session at the limits that the supervisor keeps: time, its disk, and the host's space. */
#pragma once

#include "machine/machine.h"
#include "session/supervisor/ledger.h"

void watchdog_start (Ledger *ledger);
/* Looks at the disk once more, and asks the guest whether it has run out of memory. */
void watchdog_finish (Ledger *ledger, VmctlMachine *machine);
