/* Finds the tokens in instructions and scripts, by their shape or by the name before them. A wrong
 * match would break a script, so a value that is found by its name must also look like no code. */
#pragma once

#include "redact/filter.h"

typedef enum
{
  VMCTL_PROSE_WORDS,  /* Documents, settings and shell scripts. */
  VMCTL_PROSE_CODE,   /* A value without quotes is an expression. */
  VMCTL_PROSE_OPAQUE, /* Only a token's shape counts. */
} VmctlProseKind;

/* Appends a VmctlSpan to @spans for each token, in no order. @bytes need not be text. FALSE if a
 * pattern gave up. */
gboolean vmctl_prose_find_tokens (VmctlFilter *filter, const char *bytes, gsize size,
                                  VmctlProseKind kind, GArray *spans);

/* Whether a variable or a key called @name holds a secret, going by that name. */
gboolean vmctl_prose_names_a_secret (const char *name);
