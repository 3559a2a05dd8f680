/* Sizes, times and counts, as people write them. */
#pragma once

#include <gio/gio.h>

#define VMCTL_MIB (G_GINT64_CONSTANT (1) << 20)
#define VMCTL_GIB (G_GINT64_CONSTANT (1) << 30)

/* "512M", "4G", "4GiB", "1.5 gb": every unit is a power of 1024. */
gboolean vmctl_parse_size (const char *text, gint64 *bytes, GError **error);
/* "90", "90s", "30m", "1h30m", "7d". */
gboolean vmctl_parse_time (const char *text, gint64 *seconds, GError **error);
/* The two above refuse a fraction with no unit, and an amount that rounds to 0, which often means
 * no limit. These two take both, as release 0.1.0 did, so that what it stored can be read. */
gboolean vmctl_parse_size_leniently (const char *text, gint64 *bytes, GError **error);
gboolean vmctl_parse_time_leniently (const char *text, gint64 *seconds, GError **error);
/* A whole number from 1 up. */
gboolean vmctl_parse_count (const char *text, gint64 *count, GError **error);

/* Like "512M" or "1.5G", rounded. Every size that vmctl shows is written by this. */
char *vmctl_format_size (gint64 bytes);
char *vmctl_format_time (gint64 seconds);

/* ISO 8601 in UTC with microseconds, so that the order of the texts is that of the times. */
char *vmctl_timestamp_now (void);
