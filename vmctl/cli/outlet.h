/* Where a command's output goes: as it is into a file or a pipe, and through a filter to a
 * terminal. Any thread may call these. */
#pragma once

#include <vmctl/vmctl.h>

#define OUTLET_COPY_NOTICE                                                                         \
  "the guest asked to set your clipboard; only --raw-terminal passes that on to a terminal"

typedef struct Outlet Outlet;

/* An outlet is never freed, since a thread may still be stuck in a write at the exit. */
Outlet *outlet_new (VmctlTerminalPolicy policy, gboolean is_quiet);

/* @fd is standard output or standard error. Sets errno on failure. */
gboolean outlet_write (Outlet *outlet, int fd, const char *data, gsize size);

/* Shows @text in the window's title, and as a notification where the terminal has those, and rings
 * the bell. None of that draws anything. @text must be safe to print. */
void outlet_announce (Outlet *outlet, const char *text);

/* Whether a request to set the clipboard has been kept from the terminal. */
gboolean outlet_has_refused_copy (Outlet *outlet);

/* Ends the announcements, and puts the title back. If @is_drained says that no thread still writes
 * output, it puts the guest's modes back too. */
void outlet_close (Outlet *outlet, gboolean is_drained);
