/* The terminal of a detached session. It keeps the latest output while nobody is attached, so that
 * the command never waits for a reader. */
#pragma once

#include <gio/gio.h>

typedef struct Console Console;

/* Gives the command's ends in *@input and *@output. Lasts as long as the process. */
Console *console_new (int *input, int *output, GError **error);

/* Takes a client's two pipes, in place of any earlier client's, and replays what was kept. */
void console_attach (Console *console, int keyboard, int screen);
void console_detach (Console *console);

/* After the command's end, gives the attached client the rest of the output. */
void console_flush (Console *console, gint64 deadline);
