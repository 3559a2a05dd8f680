/* The user's terminal, while a guest has the use of it. */
#pragma once

#include <glib.h>
#include <termios.h>

/* The modes that a guest's output has switched on, and that the user's shell would suffer from. */
typedef struct
{
  char sequence[32]; /* The escape sequence that is being read. */
  gsize length;
  guint changed; /* A bit for each mode that terminal.c knows. */
  gboolean styled;
  gboolean scroll_region;
  gboolean keypad;
  gboolean other_keys;
  guint keyboard_levels;
  gboolean in_string; /* A title, a link or the like. */
  guint unfinished;   /* The bytes that a character still lacks. */
} TerminalModes;

void terminal_modes_scan (TerminalModes *modes, const char *output, gsize size);
/* Whether other output could come now, without splitting a sequence or a character. */
gboolean terminal_modes_at_rest (const TerminalModes *modes);
/* What puts them all back; "" if nothing changed. */
char *terminal_modes_undo (const TerminalModes *modes);

/* Where Ctrl-] begins in @input, in any of its encodings; -1 if it doesn't. */
gssize terminal_find_detach_key (const char *input, gsize size);

/* Whether input and output are both a terminal, and this process is in its foreground. */
gboolean terminal_is_ours (void);
/* 0 by 0 if it has no size. */
void terminal_get_size (guint *rows, guint *columns);
/* Has every key, Ctrl-C included, arrive as it is typed. Gives the settings to put back. */
gboolean terminal_make_raw (struct termios *saved);
void terminal_restore (const struct termios *saved);
