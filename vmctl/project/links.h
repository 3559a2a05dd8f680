/* Where a link in the project leads, judged by its text alone. */
#pragma once

#include "project/rules.h"

/* The traits of share/risks/project.yaml that a link to @target has at the view's @path. @target is
 * NULL if it can't be read. @is_repository says whether a path lies in a repository's own folder.
 */
GStrv vmctl_link_traits (const VmctlShare *share, VmctlRules *rules, const char *path,
                         const char *target, gboolean (*is_repository) (const char *, gpointer),
                         gpointer data);
