/* Narrows a diff to the paths that the user named. */
#pragma once

#include "model/change.h"

/* Keeps the changes at or below @paths, which may be patterns, and the commits that have any. A
 * relative path starts at the current folder if that is in the project, and else at its top.
 * Nothing that is kept stays folded into a folder above such a path. Gives the paths that matched
 * nothing. */
GStrv narrow_diff (VmctlDiff *diff, GStrv paths);
