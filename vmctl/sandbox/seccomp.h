/* The system calls that no jail needs. */
#pragma once

#include <glib.h>

/* A file with the filter, as bubblewrap reads it; -1 on failure. */
int vmctl_seccomp_export (gboolean allow_mounts);
