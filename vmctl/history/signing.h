/* Signs in OpenSSH's format: with a key that the user has named, or with vmctl's own. */
#pragma once

#include "agent/definition.h"
#include "history/own-key.h"
#include "model/share.h"
#include "model/upkeep.h"

/* A signature's file is named after the signed one. */
#define VMCTL_SIGNATURE_SUFFIX ".sig"

/* Gives the signature of @message. @key is an absolute path, or NULL for vmctl's own key. @agent is
 * the socket of an ssh-agent, or NULL. Never asks for a passphrase, and gives up in time. */
char *vmctl_sign (VmctlStore *store, const char *key, const char *agent, const char *message,
                  GCancellable *cancellable, GError **error);
/* The fingerprint of @key, as above, in the form "SHA256:...". NULL if the key can't be read. It
 * needs no agent, and no touch of a security key. */
char *vmctl_signing_find_fingerprint (VmctlStore *store, const char *key);
/* Writes @message to the file @name in @dir, and @signature beside it. */
gboolean vmctl_signing_save (const char *dir, const char *name, const char *message,
                             const char *signature, GError **error);

/* For a start. Makes the path of @definition's signing-key absolute, if it has one, and fails if
 * that key can't sign or lies within @share. Sets *@agent to what the end will need for signing. */
gboolean vmctl_signing_settle (VmctlStore *store, VmctlDefinition *definition,
                               const VmctlShare *share, char **agent, GCancellable *cancellable,
                               GError **error);

/* Signs with the key that config.yaml names, or else with vmctl's own. Sets *@path to the key's,
 * unless @path is NULL. */
char *vmctl_sign_as_user (VmctlStore *store, const char *message, char **path,
                          GCancellable *cancellable, GError **error);
/* Describes that key. */
VmctlOwnSigner *vmctl_signing_describe (VmctlStore *store, GCancellable *cancellable,
                                        GError **error);
