/* The notice at a start that the project asks for a version that the guest lacks. */
#pragma once

#include "agent/definition.h"
#include "store/layer.h"

/* Gives each such notice only once for a project. @agent's settings are resolved. */
void vmctl_lacking_announce (VmctlStore *store, const VmctlDefinition *agent, VmctlLayer *image);
