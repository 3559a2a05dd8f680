/* Logs what the guest's commands ask of the clipboard. The clients keep such requests from the
 * terminal, but the supervisor counts them, since a session can end before its output is shown. */
#pragma once

#include "machine/channel.h"
#include "session/supervisor/ledger.h"

typedef struct Clipboard Clipboard;

Clipboard *clipboard_new (Ledger *ledger);
/* Counts the requests in the output of @process, which has just been started. */
void clipboard_watch (Clipboard *clipboard, VmctlChannel *channel, guint32 process);
