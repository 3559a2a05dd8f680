/* Receives signals in a thread of their own, since every call into the library blocks. */
#pragma once

#include <gio/gio.h>

/* The cancellable that SIGINT, SIGTERM and SIGHUP cancel, unless a handler takes them. */
GCancellable *signals_watch (void);

/* From now on those three and SIGWINCH go to @handler; with NULL, no longer. */
void signals_divert (void (*handler) (int number, gpointer data), gpointer data);

/* The signal that cancelled, or 0. */
int signals_received (void);
