/* Receives signals in a thread of their own, since every call into the library blocks. */
#pragma once

#include <gio/gio.h>

/* The cancellable that SIGINT, SIGTERM and SIGHUP cancel, unless a handler takes them. */
GCancellable *signals_watch (void);

/* From now on, SIGINT, SIGTERM, SIGHUP and SIGWINCH go to @handler. NULL ends that. */
void signals_divert (void (*handler) (int number, gpointer data), gpointer data);

/* The signal that cancelled the cancellable, or 0. */
int signals_received (void);
