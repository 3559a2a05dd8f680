/* What the user has said of a project's files: which they approve, and whether a start is to use
 * the dev container. */
#pragma once

#include "model/spec.h"
#include "store/store.h"

/* @subject is the file of a dev container, or NULL for the project's .vmctl.yaml. */
VmctlApprovalState vmctl_approval_find (VmctlStore *store, const char *project, const char *subject,
                                        const char *digest);
gboolean vmctl_approval_give (VmctlStore *store, const char *project, const char *subject,
                              const char *digest, GError **error);

/* NULL if the user has not been told of the dev container yet. */
VmctlContainerOffer *vmctl_container_offer_load (VmctlStore *store, const char *project);
gboolean vmctl_container_offer_save (VmctlStore *store, const VmctlContainerOffer *offer,
                                     GError **error);
