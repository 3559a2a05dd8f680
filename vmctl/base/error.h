/* The one error convention: a GError whose first line says what failed and why, and whose further
 * lines say what to do. */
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

/* Failures that a caller inside vmctl acts on, and that no G_IO_ERROR code names. */
#define VMCTL_PRIVATE_ERROR g_quark_from_static_string ("vmctl-private-error")

typedef enum
{
  VMCTL_PRIVATE_ERROR_GUEST_FAILED, /* The guest answered, but its call or command failed. */
  VMCTL_PRIVATE_ERROR_NOT_RESTORED, /* A snapshot can't be restored, so make it again. */
  VMCTL_PRIVATE_ERROR_UNFIT_DISK,   /* This engine can't read the disk, though another may. */
} VmctlPrivateError;

#define vmctl_fail_private(error, code, ...)                                                       \
  (g_set_error (error, VMCTL_PRIVATE_ERROR, VMCTL_PRIVATE_ERROR_##code, __VA_ARGS__), FALSE)
#define vmctl_private_error_is(error, code)                                                        \
  g_error_matches (error, VMCTL_PRIVATE_ERROR, VMCTL_PRIVATE_ERROR_##code)

/* Turns an error of any domain into a G_IO_ERROR, as it leaves the library. */
void vmctl_error_publish (GError **error);

void vmctl_set_errno_error (GError **error, const char *format, ...) G_GNUC_PRINTF (2, 3);

/* Adds lines to an error that is already set. */
void vmctl_error_append (GError **error, const char *format, ...) G_GNUC_PRINTF (2, 3);
