/* Digests and random values. */
#pragma once

#include <glib.h>

/* SHA-256, in hexadecimal. */
char *vmctl_digest (const void *data, gsize size);
char *vmctl_digest_file (const char *path, GError **error);
/* One digest of several strings, whose boundaries count. NULL ends the list. */
char *vmctl_digest_strings (const char *first, ...) G_GNUC_NULL_TERMINATED;

/* @size bytes from the kernel's generator, in hexadecimal. */
char *vmctl_random_hex (gsize size);
