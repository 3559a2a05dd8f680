/* The makers of models that a secret can name, as in "@anthropic". */
#pragma once

#include "model/credential.h"

/* Fills in @spec, which is new, for the provider @name. The error doesn't quote @name. */
gboolean vmctl_provider_describe (const char *name, VmctlSecretSpec *spec, GError **error);
