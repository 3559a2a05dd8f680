/* Tells at a start which of a few folders git tracks. Unlike project/git/tracked.h, this parses an
 * index only if it must, since that takes long for a huge project. */
#pragma once

#include <glib.h>

/* Removes those of the @folders, which start at @project, in which any checkout around them tracks
 * something. */
void vmctl_git_drop_tracked_folders (const char *project, GPtrArray *folders);
