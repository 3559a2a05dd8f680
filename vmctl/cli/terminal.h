/* The user's terminal, while a guest has the use of it. */
#pragma once

#include <gio/gio.h>
#include <sys/ioctl.h>
#include <termios.h>

/* Where Ctrl-] begins in @input, in any of its encodings; -1 if it doesn't. */
gssize terminal_find_detach_key (const char *input, gsize size);

/* Whether input and output are both a terminal, and this process is in its foreground. */
gboolean terminal_is_ours (void);
/* Gives 0 by 0 if @fd has no size. */
struct winsize terminal_get_size (int fd);
/* Has every key, Ctrl-C included, arrive as it is typed. Gives the settings to put back. */
gboolean terminal_make_raw (struct termios *saved);
void terminal_restore (const struct termios *saved);

/* Whether input and errors are both a terminal, and this process is in its foreground. */
gboolean terminal_can_ask (void);
/* Drops what has been typed, once all output is on its way. */
void terminal_drop_input (void);
/* Drops input until none has come for a moment. FALSE if it doesn't stop, or on @cancellable. */
gboolean terminal_await_silence (GCancellable *cancellable);
