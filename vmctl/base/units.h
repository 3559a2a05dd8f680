/* Sizes, times and counts, as people write them. */
#pragma once

#include <gio/gio.h>

#define VMCTL_MIB (G_GINT64_CONSTANT (1) << 20)
#define VMCTL_GIB (G_GINT64_CONSTANT (1) << 30)

/* Sizes are like "512M", "4GiB" or "1.5 gb", in powers of 1024; times like "90", "30m" or "1h30m".
 * Both refuse a fraction with no unit, and an amount that rounds to 0, which often means no limit.
 * Release 0.1.0 took those, so for them, and for no other failure, the result is still set. */
gboolean vmctl_parse_size (const char *text, gint64 *bytes, GError **error);
gboolean vmctl_parse_time (const char *text, gint64 *seconds, GError **error);
/* A whole number from 1 up. */
gboolean vmctl_parse_count (const char *text, gint64 *count, GError **error);

/* Like "512M" or "1.5G", rounded. Every size that vmctl shows is written by this. */
char *vmctl_format_size (gint64 bytes);
char *vmctl_format_time (gint64 seconds);

/* ISO 8601 in UTC with microseconds, so that the order of the texts is that of the times. */
char *vmctl_timestamp_now (void);
