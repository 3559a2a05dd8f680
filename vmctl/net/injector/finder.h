/* Finds the credentials in a request's headers and query. */
#pragma once

#include <glib.h>

typedef struct
{
  char *place; /* Like "the header Authorization". */
  char *token; /* Without a scheme, such as "Bearer". */
  char *text;  /* The whole value; for Basic credentials, decoded. */
} Credential;

/* An empty list of Credential. */
GPtrArray *credentials_new (void);
gboolean credentials_is_header (const char *name);
void credentials_find_in_header (GPtrArray *found, const char *name, const char *value);
/* @query may be NULL. */
void credentials_find_in_query (GPtrArray *found, const char *query);

/* Whether @credential is one of @stand_ins, with no room beside that for another key. */
gboolean credential_is_stand_in (const Credential *credential, const char *const *stand_ins);
