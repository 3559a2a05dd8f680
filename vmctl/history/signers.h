/* Has ssh-keygen judge a signature, and whether a list of signers allows its key. A signature may
 * come from anyone, so ssh-keygen runs in a jail. */
#pragma once

#include "model/upkeep.h"

#include <gio/gio.h>

typedef struct
{
  const char *check; /* The name of the check that tells the outcome. */
  const char *what;  /* As "the seal". */
  const char *path;  /* Of the signed file, which has its signature beside it. */
  const char *user;  /* These two are who the file says that it is from. */
  const char *machine;
} VmctlSigned;

/* The text of an allowed_signers file. */
char *vmctl_signers_read (const char *path, GError **error);

/* Adds the check to @result, and sets *@signer if the signature is a valid one. With @signers, the
 * text of such a file, the check holds only if that allows the key now. A check that fails is no
 * error. */
gboolean vmctl_signers_check (const VmctlSigned *file, const char *signers,
                              VmctlVerification *result, VmctlSigner **signer,
                              GCancellable *cancellable, GError **error);
