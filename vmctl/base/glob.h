/* Patterns for paths, as in a .gitignore file. */
#pragma once

#include <glib.h>

/* Whether @path itself matches. "*", "?" and "[...]" stay within one name, and "**" spans any
 * number of names. A pattern with a slash before its end starts at the top; any other matches the
 * last name at any depth. A leading slash of @path makes no difference. */
gboolean vmctl_glob_match (const char *pattern, const char *path, gboolean ignore_case);

/* Whether @path matches, or a folder that it lies in. A slash at the end of @pattern is passed
 * over. */
gboolean vmctl_glob_covers (const char *pattern, const char *path);

/* A piece that whatever matches @pattern must hold: its longest run of plain characters before any
 * "[" or backslash. */
char *vmctl_glob_literal (const char *pattern);

/* A pattern prepared for many paths: it rules most out without a full match. Free it with g_free().
 */
typedef struct VmctlGlob VmctlGlob;

VmctlGlob *vmctl_glob_new (const char *pattern);
gboolean vmctl_glob_match_any (const VmctlGlob *const *globs, guint count, const char *path);
