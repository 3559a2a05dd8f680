/* libguestfs's appliance: the host's own programs, on a template's kernel. */
#pragma once

#include "base/layer.h"

/* Builds it unless it is up to date, and gives its folder. That lies in the template's, and so goes
 * when the template does. */
char *vmctl_appliance_prepare (VmctlStore *store, VmctlLayer *template, GCancellable *cancellable,
                               GError **error);
