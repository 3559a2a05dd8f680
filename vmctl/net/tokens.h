/* The tokens of a login that the host keeps, and the stand-ins that a guest gets for them. One
 * folder holds one login, and every change is made under the folder's lock. */
#pragma once

#include "model/credential.h"

#define VMCTL_LOGIN_REFRESH_TOKEN "refreshtoken"

/* An empty login with a new id. */
VmctlLogin *vmctl_login_begin (void);
/* Fails with NOT_FOUND if @dir holds no login. */
VmctlLogin *vmctl_login_load (const char *dir, GError **error);
gboolean vmctl_login_save (const VmctlLogin *login, const char *dir, GError **error);

/* For a login's tokens or files. A later entry overrides an earlier one of the same name. */
void vmctl_named_texts_add (GPtrArray *texts, const char *name, const char *text);
const char *vmctl_named_texts_find (const GPtrArray *texts, const char *name);

/* Adds @token to @login as @name, and gives the token's stand-in. */
char *vmctl_login_add_token (VmctlLogin *login, const char *name, const char *token);
/* The mark with which each stand-in for the token @name ends. No refresh changes a mark. */
char *vmctl_login_mark (const VmctlLogin *login, const char *name);
/* The first mark of any login in @text, or NULL. */
char *vmctl_login_find_mark (const char *text);
/* Whether the token @name is one that a request's header may carry. */
gboolean vmctl_login_is_bearer (const char *name);
/* Whether one of the login's files holds the stand-in for a token. */
gboolean vmctl_login_is_complete (const VmctlLogin *login);
