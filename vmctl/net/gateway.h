/* The guest's only neighbour on its segment. */
#pragma once

#include "base/jail.h"

/* Serves the segment that QEMU is connected to through @card. Adds its jails to @jails. */
gboolean vmctl_gateway_start (int card, GPtrArray *jails, GError **error);
