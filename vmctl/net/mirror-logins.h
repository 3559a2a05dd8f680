/* The logins for package mirrors that the user's own settings hold. The parsers take text. */
#pragma once

#include <glib.h>

typedef struct
{
  char *value; /* USER:PASSWORD, or a token. */
  gboolean is_token;
  char *from;
} VmctlMirrorLogin;

/* What @tool ("apt", "npm" or "pip") would send to the mirror at @url on this host, or NULL. */
VmctlMirrorLogin *vmctl_mirror_login_find (const char *tool, const char *url);
void vmctl_mirror_login_free (VmctlMirrorLogin *login);

/* These give a login's value, or NULL. */
char *vmctl_mirror_login_in_url (const char *url);
char *vmctl_mirror_login_in_netrc (const char *text, const char *url);
char *vmctl_mirror_login_in_sources (const char *text, const char *url);
/* ${NAME} is taken from @env. */
char *vmctl_mirror_login_in_npmrc (const char *text, const char *url, char **env,
                                   gboolean *is_token);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (VmctlMirrorLogin, vmctl_mirror_login_free)
