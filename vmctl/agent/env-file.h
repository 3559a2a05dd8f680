/* Files of NAME=VALUE lines, as dotenv and Docker have them. */
#pragma once

#include <gio/gio.h>

/* The NAME=VALUE entries of @text. Nothing in a value is expanded. Errors begin with @origin. */
GStrv vmctl_env_file_parse (const char *text, const char *origin, GError **error);
