/* Folders that work only with the programs that made them, such as a virtual environment. The
 * "toolchain-marks" of share/project.yaml tell them. */
#pragma once

#include "model/share.h"

/* The project's folders that the guest should have its own of, relative to the top. Some don't
 * exist yet. The search is bounded, and begins at @workdir unless that is NULL. */
GPtrArray *vmctl_toolchains_find (const VmctlShare *share, const char *workdir);

/* Whether the file at @path marks its folder. */
gboolean vmctl_toolchains_is_mark (const VmctlShare *share, const char *path);
