/* The mirrors that the host's npm and pip use. Only the user's and the system's files are read,
 * never a project's, which a guest can write. */
#pragma once

#include <glib.h>

/* Both give "KEY=URL" settings, in the tool's own words. Empty if the host has none. */
GStrv vmctl_host_npm_settings (void);
GStrv vmctl_host_pip_settings (void);
/* The files that npm would read, each overriding the one before. */
GStrv vmctl_host_npm_files (void);
