/* Decides whether a folder may be a project. */
#pragma once

#include "store/store.h"

/* The folder's real path, or NULL with the reason why it is refused. */
char *vmctl_project_resolve (VmctlStore *store, const char *path, GError **error);

/* Whether @path, which need not exist yet, is @folder or lies below it. Goes by the identity of
 * folders, so that neither a link nor a bind mount disguises one. */
gboolean vmctl_folder_holds (const char *folder, const char *path);
