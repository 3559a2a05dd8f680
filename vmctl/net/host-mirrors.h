/* The package mirrors that the host uses, and their logins. Only the user's and the system's files
 * are read, never a project's, which a guest can write. */
#pragma once

#include "model/credential.h"

/* The "KEY=URL" settings of npm or pip, in the tool's own words. Empty if the host has none. */
GStrv vmctl_host_mirrors (VmctlPackageTool tool);
/* The files that npm would read, each overriding the one before. */
GStrv vmctl_host_npm_files (void);

/* What @tool would send to the mirror at @url on this host, or NULL. */
VmctlMirrorLogin *vmctl_mirror_login_find (VmctlPackageTool tool, const char *url);

/* These give a login's value, or NULL. */
char *vmctl_mirror_login_in_url (const char *url);
char *vmctl_mirror_login_in_netrc (const char *text, const char *url);
char *vmctl_mirror_login_in_sources (const char *text, const char *url);
/* ${NAME} is taken from @env. */
char *vmctl_mirror_login_in_npmrc (const char *text, const char *url, char **env,
                                   gboolean *is_token);
