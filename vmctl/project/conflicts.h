/* Says why an undo, a redo or an apply has left a path alone, and what to do about it. */
#pragma once

#include "model/change.h"

/* @detail may be NULL. */
char *vmctl_conflict_explain (VmctlConflict conflict, const char *detail);
