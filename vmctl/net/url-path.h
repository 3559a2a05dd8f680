/* The path of a request, as servers read it. In a pattern, "*" stays within a name and "**" spans
 * any number of names. A final slash makes no difference to a match. */
#pragma once

#include <glib.h>

/* @path, which has no query, without dot segments, doubled slashes or needless escapes. NULL if
 * servers would still differ on what it means. */
char *vmctl_url_path_normalize (const char *path);

/* Both take normal forms. For an allow: whether every server reads @path as a match. */
gboolean vmctl_url_path_must_match (const char *pattern, const char *path);
/* For a deny: whether any server might, such as one that ignores case. */
gboolean vmctl_url_path_may_match (const char *pattern, const char *path);

/* The pattern that matches the normal form @path alone. */
char *vmctl_url_path_to_pattern (const char *path);
