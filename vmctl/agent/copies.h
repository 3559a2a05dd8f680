/* A definition's `copy`: host files that are brought into the guest, one way. An entry is
 * SOURCE[:DESTINATION][:build]. */
#pragma once

#include "settings/settings.h"

gboolean vmctl_check_copy (const char *entry, GError **error);
gboolean vmctl_copy_is_for_build (const char *entry);

/* @entry with a source that doesn't depend on @folder, which a relative one starts from. */
char *vmctl_copy_anchor (const char *entry, const char *folder);

/* [{"from", "path"}] for the build, or else for a start, with real paths. Fails if a source is
 * missing, or leads out of @project, where a guest could have planted the link. @project may be
 * NULL. */
JsonArray *vmctl_copies_list (VmctlSettings *settings, gboolean for_build, const char *project,
                              GError **error);

/* The entries for the build, as one text. */
char *vmctl_copies_describe_build (VmctlSettings *settings);

/* Changes with the names, sizes and times of the build's sources. NULL if one is missing. */
char *vmctl_copies_stamp (VmctlSettings *settings);
