/* Compares a session's evidence with its seal, which is the last line of its log. */
#pragma once

#include "model/record.h"
#include "model/upkeep.h"
#include "store/layer.h"

/* For the log's "image" entry: the digests of @layer and of the layers below it. */
VmctlImageDigests *vmctl_seal_describe_image (VmctlLayer *layer, GError **error);

typedef struct
{
  const VmctlRecord *record;
  VmctlLayer *image;   /* NULL if it is missing. */
  const char *digest;  /* What the user noted at the session's end, or NULL. */
  const char *signers; /* The text of an allowed_signers file, or NULL. */
  /* Leaves out the image, the journal's contents and the signature, which take seconds. */
  gboolean quick;
} VmctlSealed;

/* @now has the digests that the session's files have now. A check that fails is no error. */
VmctlVerification *vmctl_seal_verify (const VmctlSealed *sealed, const VmctlSeal *now,
                                      GError **error);
/* Adds a check to @result, with the detail @if_so or @if_not. */
void vmctl_seal_add_check (VmctlVerification *result, const char *name, gboolean ok,
                           const char *if_so, const char *if_not);
/* Adds the check that @result has the digest that the user @noted, unless that is NULL. */
void vmctl_seal_check_digest (VmctlVerification *result, const char *noted);
