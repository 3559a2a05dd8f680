/* Shows the library's progress on standard error. */
#pragma once

#include <vmctl/vmctl.h>

/* On a terminal, as one line that changes; elsewhere, as a line for each step. With @quiet, only a
 * trace. */
void progress_show (VmctlClient *client, gboolean quiet);
