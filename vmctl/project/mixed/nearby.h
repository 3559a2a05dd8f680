/* The mixed files with tokens that a start knows of: those at the project's top, and in the two
 * levels of folders below it. The view hides tokens at any depth. */
#pragma once

#include "model/share.h"
#include "project/mixed/tokens.h"

typedef struct
{
  char *path; /* From the project's top. */
  VmctlCleaned *cleaned;
} VmctlNearbyFile;

/* The names of the files that name a registry of JavaScript packages. */
extern const char *const vmctl_nearby_registry_files[];

/* A list of VmctlNearbyFile, with those nearer to the top first. */
GPtrArray *vmctl_nearby_list (const VmctlShare *share);

/* The file's path and the names of its settings that hold tokens, like ".npmrc (_authToken)". */
char *vmctl_nearby_describe (const VmctlNearbyFile *file);
