/* Text on its way in from people's files, and out to their terminals. */
#pragma once

#include <gio/gio.h>

/* UTF-8 with Unix line ends, from UTF-8 or UTF-16 with any line ends and byte order mark. */
char *vmctl_text_decode (const char *bytes, gsize size, GError **error);

/* Shows control characters, direction overrides and invalid bytes as \xNN. */
char *vmctl_text_printable (const char *text);

/* The last @count lines of @size bytes, each made printable and put behind "| ". */
char *vmctl_text_quote_tail (const char *bytes, gsize size, guint count);

/* Any C string as UTF-8 and back, without loss: invalid bytes, and a backslash before an "x",
 * become \xNN. */
char *vmctl_text_escape_bytes (const char *bytes);
char *vmctl_text_unescape_bytes (const char *text);
/* The same, for bytes that may include 0. */
GString *vmctl_text_unescape (const char *text);

/* The candidate that @word is most likely a slip for. */
const char *vmctl_text_nearest (const char *word, const char *const *candidates);

/* @what names the kind of thing, for the error. */
gboolean vmctl_check_name (const char *what, const char *name, GError **error);
