/* The key `npm`: packages that are installed globally when a disk is built. */
#pragma once

#include "agent/definition.h"

/* As vmctl_cloud_config_prepare(), with the steps that install @packages before @text's runcmd. */
char *vmctl_npm_prepare_cloud_config (GStrv packages, const char *text, const char *origin,
                                      GError **error);

/* Lets the build of @definition reach the registry, if there are @packages. */
void vmctl_npm_allow_registry (VmctlDefinition *definition, GStrv packages);
