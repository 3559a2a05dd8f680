/* An agent's login as the host keeps it: the tokens, and the agent's own files with stand-ins in
 * their place. One folder holds one login, and its lock is held for every change. */
#pragma once

#include <json-glib/json-glib.h>

#define VMCTL_LOGIN_REFRESH_TOKEN "refreshtoken"

typedef struct
{
  char *id;           /* New with each sign-in. The stand-ins depend on it. */
  gint64 generation;  /* Counts the token endpoint's replies. */
  GHashTable *tokens; /* By name, in lower case and without punctuation. */
  JsonObject *reply;  /* The last one, with stand-ins. NULL if the tokens came from a file. */
  gint64 reply_time;  /* In seconds of the wall clock. */
  gboolean reply_is_form;
  GHashTable *files; /* Their texts, by paths that begin with "~/". */
  gint64 files_generation;
} VmctlOldLogin;

VmctlOldLogin *vmctl_old_login_new (void);
void vmctl_old_login_free (VmctlOldLogin *login);

/* Fails with NOT_FOUND if @dir holds none. */
VmctlOldLogin *vmctl_login_load (const char *dir, GError **error);
gboolean vmctl_login_save (const VmctlOldLogin *login, const char *dir, GError **error);

/* How each stand-in for the token @name ends. It stays the same when the token is refreshed. */
char *vmctl_login_mark (const VmctlOldLogin *login, const char *name);
/* The first mark of any login in @text, or NULL. */
char *vmctl_login_find_mark (const char *text);
/* Whether the token @name is one that a request's header may carry. */
gboolean vmctl_login_is_bearer (const char *name);

/* Takes the tokens out of a token endpoint's @reply, and leaves stand-ins there. FALSE if it has no
 * access token, and nothing is changed then. */
gboolean vmctl_login_take_reply (VmctlOldLogin *login, JsonObject *reply, gint64 now);
/* The last reply, with the lifetime that is left. NULL if its token is about to expire. */
JsonObject *vmctl_login_repeat_reply (const VmctlOldLogin *login, gint64 now);

/* Takes the tokens out of a JSON file that an agent wrote, and adds the rest to the files. */
gboolean vmctl_login_take_file (VmctlOldLogin *login, const char *path, const char *text,
                                GError **error);
/* Whether one of the files holds the stand-in for a token. */
gboolean vmctl_login_is_complete (const VmctlOldLogin *login);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (VmctlOldLogin, vmctl_old_login_free)
