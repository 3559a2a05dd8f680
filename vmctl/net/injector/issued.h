/* The cookies and tokens that watched hosts gave in return for the session's own credential, as
 * Docker's registries and Git LFS do. Such cookies and tokens are the session's own too. */
#pragma once

#include <glib.h>

typedef enum
{
  ISSUED_COOKIE, /* NAME=VALUE */
  ISSUED_TOKEN,
  ISSUED_LINK_TOKEN, /* From a redirect, and so good only for reading. */
} IssuedKind;

typedef struct Issued Issued;

Issued *issued_new (void);
void issued_free (Issued *issued);
/* @owner names the secret that earned @value. */
gboolean issued_has (const Issued *issued, const char *owner, IssuedKind kind, const char *value);

/* Takes in what one response issues. A guest would like to have another account's key counted, so
 * nothing counts that the request held, or that a credential in the request's body may have
 * earned. */
typedef struct Receipt Receipt;

/* @issued outlives the receipt. @query may be NULL. */
Receipt *receipt_new (Issued *issued, const char *owner, const char *path, const char *query);
void receipt_free (Receipt *receipt);

/* Call these two first, for the whole request. @data is the Receipt. */
void receipt_note_header (const char *name, const char *value, gpointer data);
void receipt_note_body (Receipt *receipt, const void *data, gsize size);

/* Then pass each header of the response, and then the response's body, if that is wanted. */
void receipt_take_header (Receipt *receipt, const char *name, const char *value);
gboolean receipt_wants_body (Receipt *receipt);
void receipt_take_body (Receipt *receipt, const char *text, gsize size);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Issued, issued_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (Receipt, receipt_free)
