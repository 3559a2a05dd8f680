/* Finds the credentials in a request's headers and query. */
#pragma once

#include "model/credential.h"

gboolean credentials_is_header (const char *name);
/* Both add to @found, a list of VmctlCredential. @query may be NULL. */
void credentials_find_in_header (GPtrArray *found, const char *name, const char *value);
void credentials_find_in_query (GPtrArray *found, const char *query);

/* Unlike g_uri_unescape_string(), this leaves a bad escape as it is, as servers do. */
char *query_unescape (const char *text, gsize length);

/* Whether the @text of a credential is one of @stand_ins, with no room beside that for another key.
 */
gboolean credential_is_stand_in (const char *text, const char *const *stand_ins);
