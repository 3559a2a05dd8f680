/* Notices when a session is no longer as it started: its confinement, or its clock. */
#pragma once

#include "machine/machine.h"
#include "session/supervisor/ledger.h"

typedef struct Drift Drift;

/* Notes what confines the guest, and checks that every minute until the session is ending. */
Drift *drift_start (Ledger *ledger, VmctlMachine *machine);
/* Checks now. Each aspect that has changed goes into the record's "drift". */
void drift_check (Drift *drift);
