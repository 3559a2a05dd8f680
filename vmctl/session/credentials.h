/* What a session is told of who its user is: stand-ins for keys, and a name for git. */
#pragma once

#include "agent/definition.h"
#include "model/network.h"

/* Finds the value of each of the definition's secrets, and sets the secret's variable to a
 * stand-in. Gives a list of VmctlSecret. */
GPtrArray *vmctl_credentials_gather_typed (VmctlStore *store, VmctlDefinition *definition,
                                           GCancellable *cancellable, GError **error);

/* Whether any secret has a value, other than a token for a code forge. Opens no keyring. */
gboolean vmctl_credentials_has_key (VmctlStore *store, const VmctlSpec *spec);

/* For settings that are only shown: hides any key that was given as a variable. */
void vmctl_credentials_hide_typed (VmctlDefinition *definition);

/* Adds @secrets to @network, and the user's name and e-mail for git. @project may be NULL. */
void vmctl_credentials_apply_typed (const GPtrArray *secrets, const char *project,
                                    VmctlNetwork *network);
/* BRIDGE */
#define vmctl_credentials_gather(...)                                                              \
  ({                                                                                               \
    g_autoptr (GPtrArray) list = vmctl_credentials_gather_typed (__VA_ARGS__);                     \
    list != NULL ? vmctl_list_to_json (&vmctl_secret_type, list) : NULL;                           \
  })
#define vmctl_credentials_apply(list, project, json)                                               \
  VMCTL_ON_NETWORK (                                                                               \
      json, (vmctl_credentials_apply_typed (vmctl_list_from_json (&vmctl_secret_type, list, NULL), \
                                            project, typed),                                       \
             TRUE))
#define vmctl_credentials_hide(s)                                                                  \
  vmctl_credentials_hide_typed (                                                                   \
      (VmctlDefinition *) ((char *) &(s) -offsetof (VmctlDefinition, settings)))
/* END BRIDGE */
