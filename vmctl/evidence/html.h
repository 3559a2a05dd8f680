/* Writes HTML in which nothing that a guest chose can be anything but text. */
#pragma once

#include <glib.h>

/* As printf(), with only "%s", "%u" and "%ld". Every string is escaped, and NULL is empty.
 * Control characters and direction overrides show as \xNN. */
void vmctl_html (GString *page, const char *format, ...) G_GNUC_PRINTF (2, 3);

/* A unified diff, coloured. Leaves out what is beyond *@room bytes, says so, and takes from that.
 */
void vmctl_html_patch (GString *page, const char *patch, gsize *room);
