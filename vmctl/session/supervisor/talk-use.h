/* Puts what the injector reports of the conversation into the log. */
#pragma once

#include "session/supervisor/ledger.h"
#include "store/store.h"

typedef struct TalkUse TalkUse;

/* It logs only the counts, unless it is told to keep the words. */
TalkUse *talk_use_new (Ledger *ledger);
void talk_use_free (TalkUse *use);
/* @store has the formats of the tokens to mask, and outlives @use. NULL keeps none. */
void talk_use_keep_words (TalkUse *use, VmctlStore *store);
/* For "talk" and "usage" events. */
void talk_use_note (TalkUse *use, const VmctlEvent *event);
/* Logs the counts that have only been added up. */
void talk_use_flush (TalkUse *use);
