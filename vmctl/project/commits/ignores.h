/* The patterns of one .gitignore, or a file like it. */
#pragma once

#include <glib.h>

typedef enum
{
  VMCTL_IGNORES_SILENT, /* No pattern matches. */
  VMCTL_IGNORES_YES,
  VMCTL_IGNORES_NO, /* The last that matches begins with "!". */
} VmctlIgnoresAnswer;

/* NULL for no @text. */
GArray *vmctl_ignores_parse (GBytes *text);

/* @path starts at the folder that the @patterns are for. They may be NULL. */
VmctlIgnoresAnswer vmctl_ignores_ask (const GArray *patterns, const char *path, gboolean is_folder);
