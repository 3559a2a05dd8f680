/* Finds the replace refs in one of a repository's reftables. libgit2 reads no such file. */
#pragma once

#include <glib.h>

#define VMCTL_GIT_REPLACE_PREFIX "refs/replace/"

/* Adds a GBytes to @records for each replace ref, and each symbolic ref that leads to one. Equal
 * refs get equal bytes. FALSE if @bytes are not a table as git writes one, and may hide more. */
gboolean vmctl_reftable_list_replacing (GBytes *bytes, GHashTable *records);
