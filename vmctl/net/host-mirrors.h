/* The package mirrors that the host uses, and their logins. Only the user's and the system's files
 * are read, never a project's, which a guest can write. */
#pragma once

#include "model/credential.h"

typedef enum
{
  VMCTL_MIRROR_DEFAULT, /* In place of the tool's public server. */
  VMCTL_MIRROR_EXTRA,   /* A further index of pip's, or the registry for one of npm's scopes. */
  /* Yarn and uv use the same servers as npm and pip, but have settings of their own. */
  VMCTL_MIRROR_OTHERS_DEFAULT,
  VMCTL_MIRROR_OTHERS_EXTRA,
  VMCTL_MIRROR_ON_REQUEST, /* Used only for the packages that a project gets there. */
} VmctlMirrorRole;

typedef struct
{
  VmctlMirrorRole role;
  char *url;
  char *scope; /* An npm scope without its "@", or NULL. */
} VmctlMirrorSetting;

/* A list of VmctlMirrorSetting, which is empty if the host has none for @tool. */
GPtrArray *vmctl_host_mirrors (VmctlPackageTool tool);
/* The same for the @text of a uv.toml. */
GPtrArray *vmctl_mirrors_in_uv_settings (const char *text);
/* The URLs that the system's apt or npm uses with no setting of the user's. Empty for other tools.
 */
GStrv vmctl_system_mirrors (VmctlPackageTool tool);
/* What `go env` would give for @name, if the user has set that to one line; or NULL. */
char *vmctl_host_go_setting (const char *name);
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
