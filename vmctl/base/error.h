/* The one error convention: a G_IO_ERROR whose first line says what failed and why, and whose
 * further lines say what to do. */
#pragma once

#include <errno.h>
#include <gio/gio.h>

#define vmctl_fail(error, code, ...)                                                               \
  (g_set_error (error, G_IO_ERROR, G_IO_ERROR_##code, __VA_ARGS__), FALSE)
#define vmctl_fail_null(error, code, ...)                                                          \
  (g_set_error (error, G_IO_ERROR, G_IO_ERROR_##code, __VA_ARGS__), NULL)

/* As above, with the code and the reason taken from errno. */
#define vmctl_fail_errno(error, ...) (vmctl_set_errno_error (error, __VA_ARGS__), FALSE)
#define vmctl_fail_errno_null(error, ...) (vmctl_set_errno_error (error, __VA_ARGS__), NULL)

#define vmctl_error_is(error, code) g_error_matches (error, G_IO_ERROR, G_IO_ERROR_##code)

void vmctl_set_errno_error (GError **error, const char *format, ...) G_GNUC_PRINTF (2, 3);

/* Adds lines to an error that is already set. */
void vmctl_error_append (GError **error, const char *format, ...) G_GNUC_PRINTF (2, 3);
