/* Tells whether a file among a repository's objects is what its name says. Git never writes an
 * object that it seems to have, so a false one would spoil a later commit of the user's. */
#pragma once

#include "project/journal/worker.h"

/* For what the guest left at @entry, which is @inside the repository's own folder. A loose object
 * is checked in full, and a pack by its beginning. TRUE where there is no telling. */
gboolean vmctl_git_left_sound_object (VmctlWorker *worker, const VmctlEntry *entry,
                                      const char *inside);
