/* A file of settings that is laid over an agent's: the user's config.yaml, a project's .vmctl.yaml,
 * or a profile. It and the files that it names are read once, so that what is applied is what was
 * approved, whatever a guest does to them meanwhile. */
#pragma once

#include "agent/definition.h"
#include "base/json.h"

typedef struct
{
  char *path;
  VmctlSettings *settings; /* Its own alone. */
  JsonObject *files;       /* The text of each, by its path; its own comes first. */
} VmctlOverlay;

/* Fails if it sets one of @forbidden, or what only an agent's definition may. */
VmctlOverlay *vmctl_overlay_load (const char *path, const char *const *forbidden, GError **error);
void vmctl_overlay_free (VmctlOverlay *overlay);

/* Its `cloud-init`, wherever that is written; "" if it has none. */
const char *vmctl_overlay_get_cloud_config (const VmctlOverlay *overlay);
gboolean vmctl_overlay_apply (const VmctlOverlay *overlay, VmctlSettings *settings, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (VmctlOverlay, vmctl_overlay_free)
