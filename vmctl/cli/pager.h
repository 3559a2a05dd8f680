/* Shows a long result on a terminal as git does: in colour, and through a pager. */
#pragma once

#include <glib.h>

typedef enum
{
  PAINT_PLAIN,
  PAINT_BOLD,
  PAINT_FAINT,
  PAINT_RED,
  PAINT_GREEN,
  PAINT_YELLOW,
  PAINT_CYAN,
} Paint;

/* If standard output is a terminal, turns colour on and, @with_pager, sends the output to $PAGER or
 * less. */
void pager_begin (gboolean with_pager);
/* Waits until the reader has left the pager. */
void pager_end (void);

/* As output_line(). Tabs stay. */
void pager_line (Paint paint, const char *format, ...) G_GNUC_PRINTF (2, 3);
