/* A file of settings that is laid over an agent's: the user's config.yaml, a project's .vmctl.yaml,
 * or a profile. It and the files that it names are read once, so that what is applied is what was
 * approved, whatever a guest does to them meanwhile. */
#pragma once

#include "agent/definition.h"

typedef struct
{
  char *path;
  VmctlSettings *settings; /* Only what this file sets. */
  VmctlSpec spec;
  GPtrArray *files; /* Of VmctlFileText: this file, and then those that it names. */
} VmctlOverlay;

/* Fails if the file sets an option that is not for its @place. */
VmctlOverlay *vmctl_overlay_load (const char *path, VmctlOptionPlace place, GError **error);
void vmctl_overlay_free (VmctlOverlay *overlay);

/* The text of `cloud-init`, whether it is written in place or in a file; "" if there is none. */
const char *vmctl_overlay_get_cloud_config (const VmctlOverlay *overlay);
gboolean vmctl_overlay_apply (const VmctlOverlay *overlay, VmctlSettings *settings, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (VmctlOverlay, vmctl_overlay_free)
