/* Secrets as a network has them: a value, the stand-in that the guest gets, and their hosts. */
#pragma once

#include "base/progress.h"

#include <json-glib/json-glib.h>

/* NAME[?]@HOST[:PORT][,HOST...] */
typedef struct
{
  char *name;
  gboolean optional;
  GStrv hosts; /* Each is a rule for one host. */
} VmctlSecretSpec;

/* No error quotes @text, which may be a key that was put in the wrong place. */
VmctlSecretSpec *vmctl_secret_spec_parse (const char *text, GError **error);
void vmctl_secret_spec_free (VmctlSecretSpec *spec);
gboolean vmctl_secret_check_name (const char *name, GError **error);
/* Without the white space around it. Fails if it is empty, or can't stand in a header. */
char *vmctl_secret_clean_value (const char *value, GError **error);

/* Random, and as long as @value unless that is short, so that a swap changes no length. */
char *vmctl_secret_make_stand_in (const char *value);

/* Has the injector read each request to @host, which is a rule for one host. Allows nothing. */
void vmctl_network_watch (JsonObject *network, const char *host, gboolean has_guest_login);
/* Adds to the network's "secrets", and watches @hosts. @from says where the value came from. */
void vmctl_network_add_secret (JsonObject *network, const char *name, const char *value,
                               const char *stand_in, const char *const *hosts, const char *from,
                               gboolean read_only);
/* A secret's "name", "hosts" and "from": what may be shown. */
JsonObject *vmctl_secret_describe (JsonObject *secret);
/* Once all are added: makes the watched hosts' certificate, has the guest trust it, and gives a
 * notice for each secret, and for each of the network's "notices". */
gboolean vmctl_network_settle_secrets (JsonObject *network, const VmctlProgress *progress,
                                       GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (VmctlSecretSpec, vmctl_secret_spec_free)
