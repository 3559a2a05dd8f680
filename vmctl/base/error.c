/* Builds errors. */
#include "base/error.h"

void
vmctl_error_publish (GError **error)
{
  if (error == NULL || *error == NULL || (*error)->domain == G_IO_ERROR)
    return;
  (*error)->code = vmctl_private_error_is (*error, NOT_RESTORED) ? G_IO_ERROR_NOT_INITIALIZED
                   : vmctl_private_error_is (*error, UNFIT_DISK) ? G_IO_ERROR_NOT_SUPPORTED
                                                                 : G_IO_ERROR_FAILED;
  (*error)->domain = G_IO_ERROR;
}

void
vmctl_set_errno_error (GError **error, const char *format, ...)
{
  int saved = errno;
  va_list args;
  va_start (args, format);
  g_autofree char *what = g_strdup_vprintf (format, args);
  va_end (args);

  g_set_error (error, G_IO_ERROR, (int) g_io_error_from_errno (saved), "%s: %s%s", what,
               g_strerror (saved),
               saved == ENOSPC ? "\nFree some space; `vmctl prune` removes old sessions." : "");
}

void
vmctl_error_append (GError **error, const char *format, ...)
{
  if (error == NULL || *error == NULL || vmctl_error_is (*error, CANCELLED))
    return;

  va_list args;
  va_start (args, format);
  g_autofree char *lines = g_strdup_vprintf (format, args);
  va_end (args);
  if (*lines == '\0')
    return;

  g_autofree char *first = (*error)->message;
  (*error)->message = g_strconcat (first, "\n", lines, NULL);
}
