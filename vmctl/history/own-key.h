/* The Ed25519 key that vmctl makes for a user, in OpenSSH's formats. It signs without ssh-keygen,
 * whose start would add several milliseconds to every session. */
#pragma once

#include "store/store.h"

/* The purpose that a signature names, so that it can't pass for one on a commit or a file. */
#define VMCTL_SIGNATURE_NAMESPACE "vmctl"

/* Of the private key, whether or not it exists yet. */
char *vmctl_own_key_path (VmctlStore *store);
/* Gives what `ssh-keygen -Y sign` would print for @message. Makes the key if there is none. */
char *vmctl_own_key_sign (VmctlStore *store, const char *message, GError **error);

/* The public key in a @signature of any type, as "TYPE BASE64"; NULL if it holds none. */
char *vmctl_signature_get_key (const char *signature);
