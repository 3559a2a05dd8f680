/* Says in the log and in the closing summary what became of the agent's login. */
#pragma once

#include "session/supervisor/ledger.h"
#include "store/store.h"

void login_report_start (Ledger *ledger, const VmctlLoginUse *use);
/* Takes each of the network's log entries. */
void login_report_note (Ledger *ledger, const VmctlEvent *event);
/* Ends a sign-in, once the machine is gone: stores the login, and sets the session's status by
 * whether there was one to store. */
void login_report_sign_in (Ledger *ledger, VmctlStore *store, GStrv files);
