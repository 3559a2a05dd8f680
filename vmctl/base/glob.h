/* Patterns for paths, as in a .gitignore file. */
#pragma once

#include <glib.h>

/* Whether @path itself matches. "*", "?" and "[...]" stay within one name, and "**" spans any
 * number of names. A pattern with a slash before its end starts at the top; any other matches the
 * last name at any depth. A leading slash of @path makes no difference. */
gboolean vmctl_glob_match (const char *pattern, const char *path, gboolean ignore_case);
