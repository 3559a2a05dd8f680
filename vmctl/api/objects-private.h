/* What the public types hold. */
#pragma once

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

/* These take their argument, and give NULL for NULL. */
VmctlProcess *vmctl_process_wrap (VmctlClient *client, VmctlLink *link);
JsonNode *vmctl_object_result (JsonObject *object);
JsonNode *vmctl_array_result (JsonArray *array);
