/* Secrets as a network has them: a value, the stand-in that the guest gets, and their hosts. */
#pragma once

#include "base/progress.h"
#include "model/network.h"
#include "store/store.h"

/* No error quotes @text, which may be a key that was put in the wrong place. */
VmctlSecretSpec *vmctl_secret_spec_parse (const char *text, GError **error);
gboolean vmctl_secret_check_name (const char *name, GError **error);
/* Whether @name is set in @env or in this process's environment, or is stored. */
gboolean vmctl_secret_has_value (VmctlStore *store, GStrv env, const char *name);
/* @value without white space around it. Fails if that is empty, or can't stand in a header. */
char *vmctl_secret_clean_value (const char *value, GError **error);

/* Random, and as long as @value unless that is short, so that a swap changes no length. */
char *vmctl_secret_make_stand_in (const char *value);
/* The same, and begins with @prefix unless that is NULL. */
char *vmctl_secret_make_prefixed_stand_in (const char *value, const char *prefix);

/* Has the injector read each request to @text, which is a rule for one host. Allows nothing. */
void vmctl_network_watch (VmctlNetwork *network, const char *text, gboolean has_guest_login);
/* Adds a copy of @secret, and watches its hosts. */
void vmctl_network_add_secret (VmctlNetwork *network, const VmctlSecret *secret);
/* Call once all secrets are added. Tells the user of each secret and each of the network's notices.
 * Unless @network is an amendment, makes the session's CA and has the guest trust that. */
gboolean vmctl_network_settle_secrets (VmctlNetwork *network, const VmctlProgress *progress,
                                       GError **error);
