/* Plain types of the public API, which every part of the library shares. */
#pragma once

#include <gio/gio.h>
#include <json-glib/json-glib.h>

G_BEGIN_DECLS

#define VMCTL_PUBLIC __attribute__ ((visibility ("default")))

/* Exit statuses that vmctl gives in place of a command's own. */
#define VMCTL_EXIT_TIMEOUT 124
#define VMCTL_EXIT_FAILURE 125

typedef enum
{
  VMCTL_PROGRESS_NOTICE, /* Something the user should know. */
  VMCTL_PROGRESS_STEP,   /* A slow step begins. */
  VMCTL_PROGRESS_DETAIL, /* What that step is doing now; replaces the last detail. */
  VMCTL_PROGRESS_DONE,   /* That step is over, for better or worse. */
  VMCTL_PROGRESS_TRACE,  /* The time that a phase took; only with $VMCTL_TRACE. */
} VmctlProgressKind;

/* Called in the thread that made the call. @text is safe to print. @fraction is from 0 to 1, or
 * negative where unknown. */
typedef void (*VmctlProgressFunc) (VmctlProgressKind kind, const char *text, double fraction,
                                   gpointer user_data);

/* Gets one entry of a session's log, which is valid only during the call. */
typedef void (*VmctlLogFunc) (JsonObject *entry, gpointer user_data);

G_END_DECLS
