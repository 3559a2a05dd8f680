/* A session's screen: its socket for viewers, and the screenshots that are kept as evidence. */
#pragma once

#include "machine/machine.h"
#include "session/supervisor/ledger.h"

typedef struct Screen Screen;

/* For a session without a display, this starts nothing. */
Screen *screen_start (Ledger *ledger, VmctlMachine *machine, gboolean records,
                      GCancellable *cancellable, GError **error);
/* @output is a file for the PNG, or -1. */
gboolean screen_take_screenshot (Screen *screen, int output, GError **error);
void screen_finish (Screen *screen);
