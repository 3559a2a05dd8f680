/* The user's terminal, while a guest has the use of it. */
#pragma once

#include <glib.h>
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
