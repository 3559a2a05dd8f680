/* What the unit tests share. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <gio/gio.h>

/* Also clears the error. */
static inline void
assert_error_says (GError **error, const char *text)
{
  const char *message = *error != NULL ? (*error)->message : "(no error)";

  if (strstr (message, text) == NULL)
    fail_msg ("expected '%s' in: %s", text, message);
  g_clear_error (error);
}

/* Also frees @actual. */
static inline void
assert_taken_string (char *actual, const char *expected)
{
  assert_string_equal (actual != NULL ? actual : "(null)", expected);
  g_free (actual);
}

/* Also frees @actual. @expected has "|" between the elements. */
static inline void
assert_taken_list (GStrv actual, const char *expected)
{
  assert_taken_string (actual != NULL ? g_strjoinv ("|", actual) : NULL, expected);
  g_strfreev (actual);
}
