/* The logins for package mirrors that the user's own settings hold. The parsers take text. */
#pragma once

#include <glib.h>

typedef enum
{
  VMCTL_APT,
  VMCTL_NPM,
  VMCTL_PIP,
} VmctlPackageTool;
extern const char *const vmctl_package_tools[];

typedef struct
{
  char *value; /* USER:PASSWORD, or a token. */
  gboolean is_token;
  char *from;
} VmctlMirrorLogin;

/* What @tool would send to the mirror at @url on this host, or NULL. */
VmctlMirrorLogin *vmctl_mirror_login_find (VmctlPackageTool tool, const char *url);
void vmctl_mirror_login_free (VmctlMirrorLogin *login);

/* These give a login's value, or NULL. */
char *vmctl_mirror_login_in_url (const char *url);
char *vmctl_mirror_login_in_netrc (const char *text, const char *url);
char *vmctl_mirror_login_in_sources (const char *text, const char *url);
/* ${NAME} is taken from @env. */
char *vmctl_mirror_login_in_npmrc (const char *text, const char *url, char **env,
                                   gboolean *is_token);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (VmctlMirrorLogin, vmctl_mirror_login_free)
