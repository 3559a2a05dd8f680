/* A definition's `copy`: host files that are brought into the guest, one way. An entry is
 * SOURCE[:DESTINATION][:build]. */
#pragma once

#include "model/spec.h"
#include "store/store.h"

gboolean vmctl_check_copy (const char *entry, GError **error);
gboolean vmctl_copy_is_for_build (const char *entry);

/* Gives @entry with its source made absolute, if that is a path relative to @folder. */
char *vmctl_copy_anchor (const char *entry, const char *folder);

/* A list of VmctlCopy for the build, or else for a start. Fails if a source is missing, or leads
 * out of @project, where a guest could have planted the link. @project may be NULL. Links inside
 * a folder, and credentials, are the business of agent/stage/. */
GPtrArray *vmctl_copies_list (const VmctlSpec *spec, gboolean for_build, const char *project,
                              GError **error);

/* The entries for the build, as one text; NULL if there are none. */
char *vmctl_copies_describe_build (const VmctlSpec *spec);

/* A digest of the names, sizes and times of the build's sources. NULL if one is missing. */
char *vmctl_copies_stamp (VmctlStore *store, const VmctlSpec *spec);
