/* Puts what the gateway and the injector report into the log and the record. */
#pragma once

#include "session/supervisor/ledger.h"
#include "store/store.h"

typedef struct NetUse NetUse;

NetUse *net_use_new (Ledger *ledger);
void net_use_free (NetUse *use);
/* See talk_use_keep_words(). */
void net_use_keep_words (NetUse *use, VmctlStore *store);
void net_use_note (NetUse *use, const VmctlEvent *event);
/* Logs the requests that have only been counted so far. */
void net_use_flush (NetUse *use);
