/* Several names that were typed as one, like "a,b" or "*.{pem,key}". A comma is part of a name if
 * it has a backslash before it, or stands in a pattern's brackets. */
#pragma once

#include <gio/gio.h>

/* Fails for several names, and says how to write them. @origin is "--KEY" for a flag, and "KEY" for
 * a key in a file. */
gboolean vmctl_commas_check (const char *origin, const char *text, GError **error);

/* For a path that was not found: if it may be several, adds to @error how to write them. */
void vmctl_commas_explain (const char *origin, const char *text, GError **error);

/* @text with a plain comma for each escaped one. */
char *vmctl_commas_unescape (const char *text);
