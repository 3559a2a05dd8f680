/* How a template's build reaches an npm registry: as the host's own npm would. */
#pragma once

#include <glib.h>

/* An npmrc with the host's registries and their logins. Empty if it names none. */
char *vmctl_npm_settings_from_host (void);
