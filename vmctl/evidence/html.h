/* Writes HTML in which nothing that a guest chose can be anything but text. */
#pragma once

#include <glib.h>

/* As printf(), with only "%s", "%u" and "%ld". Every string is escaped, and NULL is empty.
 * Control characters and direction overrides show as \xNN. */
void vmctl_html (GString *page, const char *format, ...) G_GNUC_PRINTF (2, 3);

/* Adds a unified diff, coloured, and subtracts its size from *@room. If the diff is larger than
 * that, a note stands for the rest. */
void vmctl_html_patch (GString *page, const char *patch, gsize *room);
