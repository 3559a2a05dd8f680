/* Text on its way in from people's files, and out to their terminals. */
#pragma once

#include <gio/gio.h>

/* Checks that @bytes are UTF-8, drops a byte order mark, and gives them Unix line ends. */
char *vmctl_text_decode (const char *bytes, gsize size, GError **error);
/* Only for finding keys in files. Nothing that is read as text is told apart by this. */
gboolean vmctl_text_has_utf16_mark (const char *bytes, gsize size);

/* The one rule for text that may be hostile: FALSE for a character that could steer a terminal,
 * break or reorder a line, or be invisible. That includes a tab and a newline. */
gboolean vmctl_char_is_printable (gunichar character);
/* Shows such characters, and invalid bytes, as \xNN. */
char *vmctl_text_printable (const char *text);

/* The last @count lines of @size bytes, each made printable and put behind "| ". */
char *vmctl_text_quote_tail (const char *bytes, gsize size, guint count);

/* Any C string as UTF-8 and back, without loss: invalid bytes, and a backslash before an "x",
 * become \xNN. */
char *vmctl_text_escape_bytes (const char *bytes);
char *vmctl_text_unescape_bytes (const char *text);
/* The same, for bytes that may include 0. */
GString *vmctl_text_unescape (const char *text);

/* Appends a copy of @text. *@strv may be NULL. For a long list, use a GStrvBuilder. */
void vmctl_strv_add (GStrv *strv, const char *text);

/* @words as one line for people to read, with quotes where a shell would need them. */
char *vmctl_text_join_words (const char *const *words);

/* The candidate that @word is most likely a slip for. */
const char *vmctl_text_nearest (const char *word, const char *const *candidates);
/* The same, but NULL unless the slip is a small one. */
const char *vmctl_text_near_miss (const char *word, const char *const *candidates);

/* @what names the kind of thing, for the error. */
gboolean vmctl_check_name (const char *what, const char *name, GError **error);
