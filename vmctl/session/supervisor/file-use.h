/* Puts what the view reports of the guest's use of files into the log and the record. */
#pragma once

#include "model/share.h"
#include "session/supervisor/ledger.h"

/* Passes over a report that is not about such use. */
void file_use_note (Ledger *ledger, const VmctlShare *share, const VmctlViewReport *report);
