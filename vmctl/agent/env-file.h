/* Files of NAME=VALUE lines, as dotenv and Docker have them. */
#pragma once

#include "settings/settings.h"

/* The NAME=VALUE entries of @text. Nothing in a value is expanded. Errors begin with @origin. */
GStrv vmctl_env_file_parse (const char *text, const char *origin, GError **error);

/* These set each variable of a file in @settings, with the file as its source. */
gboolean vmctl_env_file_apply (VmctlSettings *settings, const char *text, const char *origin,
                               GError **error);
gboolean vmctl_env_file_load (VmctlSettings *settings, const char *path, GError **error);
