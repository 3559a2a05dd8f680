/* Reads a change to a lockfile as packages that came, went, or now come from elsewhere. */
#pragma once

#include "project/judging/lock-formats.h"

/* The VmctlPackages that differ, by name; NULL if @after can't be parsed. @before is NULL for a new
 * file. @mirrors has the HOST[:PORT] of each registry that the user has set up. */
GPtrArray *vmctl_lockfile_compare (const VmctlLockFormat *format, const char *before,
                                   const char *after, const char *const *mirrors);
