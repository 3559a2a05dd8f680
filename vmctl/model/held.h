/* What front ends do with the held changes of a diff. @changes are VmctlChanges. */
#pragma once

#include "model/change.h"

/* Those that wait for the user, the riskiest first. The list borrows them. */
GPtrArray *vmctl_changes_list_waiting (const GPtrArray *changes);

/* The paths to give an apply. They are absolute, so that the current folder doesn't matter. */
GStrv vmctl_changes_locate (const GPtrArray *changes, const char *project);
GStrv vmctl_changes_list_digests (const GPtrArray *changes);
