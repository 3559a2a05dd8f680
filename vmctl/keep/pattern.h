/* What a definition's `keep` keys name. Paths here start at the guest user's home. */
#pragma once

#include <gio/gio.h>

/* For a VmctlOption. Each takes an entry as it is written, with its "~/". */
gboolean vmctl_check_kept_file (const char *entry, GError **error);
gboolean vmctl_check_kept_folder (const char *entry, GError **error);
gboolean vmctl_check_memory_folder (const char *entry, GError **error);

/* Whether @path lies in one of @keep_memory, which may be NULL. */
gboolean vmctl_kept_is_memory (const char *const *keep_memory, const char *path);

gboolean vmctl_kept_is_login (const char *const *keep, const char *path);

/* Whether @path, or a folder above it, is one of @keep_project, and none matches @never. */
gboolean vmctl_kept_is_transcript (const char *const *keep_project, const char *const *never,
                                   const char *path);

/* Where the files of an @entry are found, and in *@name a pattern that all their names match. */
char *vmctl_kept_root (const char *entry, char **name);
