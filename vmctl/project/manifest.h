/* The list that seals a journal: whether anything changed, and the size of each of its files. With
 * the checks inside those files, it tells a whole journal from a damaged one at little cost. @dir
 * is the session's folder. */
#pragma once

#include "model/share.h"

/* Makes the empty files of a new journal. */
gboolean vmctl_manifest_begin (const char *dir, GError **error);

gboolean vmctl_manifest_write (const char *dir, gboolean changed, GError **error);

/* Whether the journal was ever sealed, whatever has become of the list since. */
gboolean vmctl_manifest_is_sealed (const char *dir);

/* TRUE only if an intact list says so. */
gboolean vmctl_manifest_says_unchanged (const char *dir);

/* The names of the files that are missing, or not of their size. @share may be NULL. */
GPtrArray *vmctl_manifest_find_damage (const char *dir, const VmctlShare *share);

/* -1 if the journal has no such plain file. */
gint64 vmctl_manifest_file_size (const char *dir, const char *name);
