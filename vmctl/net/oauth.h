/* The formats that tokens come in: the body of an OAuth request or reply, which is a JSON object or
 * a form, and the JSON files that agents write. None of them has a fixed set of fields. */
#pragma once

#include "net/tokens.h"

/* A @text that is neither a JSON object nor a form has no fields. */
JsonObject *vmctl_oauth_parse (const char *text, gsize size, gboolean *is_form);
char *vmctl_oauth_print (JsonObject *fields, gboolean is_form);

/* NULL if the field @name is missing or is no text. */
const char *vmctl_oauth_text (JsonObject *fields, const char *name);

/* A refresh with the real @token, and the harmless ones of the fields that the guest has @given. */
JsonObject *vmctl_oauth_make_refresh (JsonObject *given, const char *token);
JsonObject *vmctl_oauth_make_error (const char *code, const char *description);
/* Whether @reply reports an error, as some servers do with a status of success. */
gboolean vmctl_oauth_is_error (JsonObject *reply);
/* Only the standard fields of an error, since nobody knows what the others hold. */
JsonObject *vmctl_oauth_copy_error (JsonObject *reply);

/* Moves the tokens of a token endpoint's @reply into @login, and leaves stand-ins in @reply. Gives
 * FALSE, and changes nothing, if @reply has no access token. */
gboolean vmctl_login_take_reply (VmctlLogin *login, JsonObject *reply, gint64 now);
/* The latest reply, with the lifetime that is left. NULL if its token is about to expire. */
JsonObject *vmctl_login_repeat_reply (const VmctlLogin *login, gint64 now);
/* Moves the tokens of an agent's file into @login, and adds the file there with stand-ins. */
gboolean vmctl_login_take_file (VmctlLogin *login, const char *path, const char *text,
                                GError **error);
