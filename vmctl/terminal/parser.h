/* Reads a guest's terminal output in any pieces, and passes on what terminal/rules.h allows.
 *
 * Only whole characters and whole, well-formed sequences are passed on. So the terminal is never
 * left inside a sequence, and neither dropping one nor mixing two streams can make a new one. */
#pragma once

#include "terminal/modes.h"

/* The longest string that passes, which is an image. It also bounds a parser's memory. */
#define VMCTL_TERMINAL_MAX_STRING (16u << 20)

typedef struct VmctlTerminalParser VmctlTerminalParser;

/* Without @is_utf8, the output is safe also for a terminal that has one byte for each character. */
VmctlTerminalParser *vmctl_terminal_parser_new (VmctlTerminalPolicy policy, gboolean is_utf8);
void vmctl_terminal_parser_free (VmctlTerminalParser *parser);

/* Appends to @shown what may be written to the terminal. */
void vmctl_terminal_parser_feed (VmctlTerminalParser *parser, const char *data, gsize size,
                                 GString *shown);
/* In place of feeding a raw parser, where only the counts matter. It skips over text. */
void vmctl_terminal_parser_watch (VmctlTerminalParser *parser, const char *data, gsize size);

/* Whether what has been shown ends outside any sequence and character. */
gboolean vmctl_terminal_parser_is_at_rest (const VmctlTerminalParser *parser);
/* How often the output has asked for @use. */
guint64 vmctl_terminal_parser_count (const VmctlTerminalParser *parser, VmctlClipboardUse use);
const VmctlTerminalModes *vmctl_terminal_parser_get_modes (const VmctlTerminalParser *parser);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (VmctlTerminalParser, vmctl_terminal_parser_free)
