/* Versions, and ranges of them as npm, Python, Poetry and Bundler write those. */
#pragma once

#include <glib.h>

/* Whether @text is a range, like "22", "3.12.x", ">=3.9, <3.13" or "^18 || ^22", and not a word. */
gboolean vmctl_range_is_valid (const char *text);

/* Whether @version is in @range. A @version with fewer than three numbers stands for the last
 * release that begins so. Whatever follows its numbers is passed over. */
gboolean vmctl_range_holds (const char *range, const char *version);

/* A version to install that is in all the @ranges, or NULL. It is a whole series, like "22", where
 * that will do, and lies near the ranges' bounds. @series is as in share/tools.yaml, or NULL. */
char *vmctl_range_choose (const char *const *ranges, const char *series);
