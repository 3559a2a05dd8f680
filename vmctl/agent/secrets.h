/* The keys that a user has stored. Each has a record, which holds the value or else says where in
 * the desktop's keyring it is. */
#pragma once

#include "model/credential.h"
#include "store/store.h"

/* Uses the keyring if @use_keyring and there is one. Gives the secret as it is listed. */
VmctlSecretEntry *vmctl_secrets_set (VmctlStore *store, const char *name, const char *value,
                                     gboolean use_keyring, GCancellable *cancellable,
                                     GError **error);

/* Fails with NOT_FOUND only if no such secret is stored. *@from says where the value was. */
char *vmctl_secrets_get (VmctlStore *store, const char *name, char **from,
                         GCancellable *cancellable, GError **error);

/* A list of VmctlSecretEntry. Opens no keyring. */
GPtrArray *vmctl_secrets_list (VmctlStore *store, GError **error);

gboolean vmctl_secrets_remove (VmctlStore *store, const char *name, GCancellable *cancellable,
                               GError **error);
