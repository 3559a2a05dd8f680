/* Sends a session's log lines on to the logger that the computer's mandate names. Each function
 * does nothing if there is none. */
#pragma once

#include "session/supervisor/ledger.h"
#include "store/store.h"

/* Comes before the log's first line, once the record is tied to its request. @mandate may be NULL.
 */
gboolean forwarding_start (Ledger *ledger, VmctlStore *store, const VmctlMandate *mandate,
                           GError **error);
/* Comes before the seal, and adds a warning to the record if lines were lost. */
void forwarding_account (Ledger *ledger);
/* Comes after the seal, to send that too. */
void forwarding_finish (Ledger *ledger);
