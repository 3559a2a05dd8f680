/* What the public types hold, and how a call hands its outcome to the caller. */
#pragma once

#include "base/error.h"
#include "session/link.h"
#include "vmctl/vmctl.h"

struct _VmctlClient
{
  GObject parent;
  VmctlStore *store;
  VmctlProgress progress; /* The caller's. The store's own passes each report on to it. */
  GDestroyNotify destroy_progress;
};

struct _VmctlOptions
{
  GObject parent;
  VmctlRequest request;
};

VmctlOptions *vmctl_options_copy (VmctlOptions *options);

/* A call returns through one of these, which make its @error a G_IO_ERROR. Each takes the outcome,
 * and gives NULL for NULL. */
static inline gboolean
vmctl_return (gboolean succeeded, GError **error)
{
  vmctl_error_publish (error);
  return succeeded;
}

JsonNode *vmctl_return_object (JsonObject *object, GError **error);
JsonNode *vmctl_return_list (const VmctlType *type, GPtrArray *list, GError **error);
JsonNode *vmctl_return_any (const VmctlType *type, gpointer value, GError **error);
VmctlProcess *vmctl_return_process (VmctlClient *client, VmctlLink *link, GError **error);

/* Returns a @value of the type with that @prefix, which the compiler checks. */
#define vmctl_return_value(prefix, value, error)                                                   \
  vmctl_return_any (&prefix##_type, ((void) sizeof (prefix##_copy (value)), (value)), error)
