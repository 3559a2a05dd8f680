/* What a session changed, and taking it back. */
#pragma once

#include "vmctl/client.h"

G_BEGIN_DECLS

typedef enum
{
  VMCTL_DIFF_PATCHES = 1 << 0, /* Changes have a "patch" where there is one. */
  VMCTL_DIFF_AGAINST_CLEAN =
      1 << 1, /* A resumed session's disk against its agent's, not its parent's. */
} VmctlDiffFlags;

typedef enum
{
  VMCTL_RESTORE_DRY_RUN = 1 << 0, /* Only say what would be done. */
  VMCTL_RESTORE_FORCE = 1 << 1, /* Also where the user has changed a file. That version is saved. */
} VmctlRestoreFlags;

/* Lists of changes, under "project" and "disk", and of the git "refs" that moved. @only is
 * "project" or "disk", or NULL for both; @engine reads the disk, and may be NULL.
 * @session may be the path of an export. While it runs, "disk" is null, or fails with
 * G_IO_ERROR_BUSY if it is all that was asked for. Secrets are masked, except with
 * VMCTL_DIFF_PATCHES. */
VMCTL_PUBLIC JsonNode *vmctl_client_diff (VmctlClient *client, const char *session,
                                          const char *only, const char *engine,
                                          VmctlDiffFlags flags, GCancellable *cancellable,
                                          GError **error);

/* Undo takes a session's changes out of its project, redo puts them back, and apply puts a review's
 * in. @paths limits them, and may be NULL; relative ones start at the current folder if that is in
 * the project, and otherwise at its top. What is left alone is in the result's "conflicts", and is
 * no error. They fail with G_IO_ERROR_BUSY while a live session runs on the project. */
VMCTL_PUBLIC JsonNode *vmctl_client_undo (VmctlClient *client, const char *session,
                                          const char *const *paths, VmctlRestoreFlags flags,
                                          GCancellable *cancellable, GError **error);
VMCTL_PUBLIC JsonNode *vmctl_client_redo (VmctlClient *client, const char *session,
                                          const char *const *paths, VmctlRestoreFlags flags,
                                          GCancellable *cancellable, GError **error);
VMCTL_PUBLIC JsonNode *vmctl_client_apply (VmctlClient *client, const char *session,
                                           const char *const *paths, VmctlRestoreFlags flags,
                                           GCancellable *cancellable, GError **error);

/* Lists, under "versions", the files that those three have replaced and saved. With a @folder,
 * which must be new or empty, it also writes each there, as NUMBER/PATH. */
VMCTL_PUBLIC JsonNode *vmctl_client_list_versions (VmctlClient *client, const char *session,
                                                   const char *folder, GCancellable *cancellable,
                                                   GError **error);

G_END_DECLS
