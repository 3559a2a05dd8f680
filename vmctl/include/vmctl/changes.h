/* What a session changed, and taking it back. */
#pragma once

#include "vmctl/client.h"

G_BEGIN_DECLS

/**
 * VmctlDiffFlags:
 * @VMCTL_DIFF_PATCHES: changes have a "patch" where there is one, and secrets are not masked
 * @VMCTL_DIFF_AGAINST_CLEAN: compare a resumed session's disk with its agent's, not its parent's
 *
 * Options of a diff.
 */
typedef enum
{
  VMCTL_DIFF_PATCHES = 1 << 0,
  VMCTL_DIFF_AGAINST_CLEAN = 1 << 1,
} VmctlDiffFlags;

/**
 * VmctlRestoreFlags:
 * @VMCTL_RESTORE_DRY_RUN: only say what would be done
 * @VMCTL_RESTORE_FORCE: also replace files that the user has changed, after saving them
 *
 * Options of an undo, a redo or an apply.
 */
typedef enum
{
  VMCTL_RESTORE_DRY_RUN = 1 << 0,
  VMCTL_RESTORE_FORCE = 1 << 1,
} VmctlRestoreFlags;

/**
 * vmctl_client_diff:
 * @session: the session, or the path of an export
 * @only: (nullable): "project" or "disk"; %NULL for both
 * @engine: (nullable): what reads the disk, as for `--engine`
 * @flags: the options
 *
 * Lists what a session changed. While the session runs, "disk" is null, and asking for only the
 * disk fails with %G_IO_ERROR_BUSY.
 * Returns: (transfer full): the changes under "project" and "disk", and the git "refs" that moved
 */
VMCTL_PUBLIC JsonNode *vmctl_client_diff (VmctlClient *client, const char *session,
                                          const char *only, const char *engine,
                                          VmctlDiffFlags flags, GCancellable *cancellable,
                                          GError **error);

/**
 * vmctl_client_undo:
 * @session: the session
 * @paths: (nullable) (array zero-terminated=1) (element-type filename): what to limit the call to.
 *   Relative paths start at the current folder if that is in the project, and otherwise at the
 *   project's top.
 * @flags: the options
 *
 * Takes a session's changes out of its project. A path that must be left alone is no error. Fails
 * with %G_IO_ERROR_BUSY while a live session runs on the project.
 * Returns: (transfer full): what was "changed", and the "conflicts" that were left alone
 */
VMCTL_PUBLIC JsonNode *vmctl_client_undo (VmctlClient *client, const char *session,
                                          const char *const *paths, VmctlRestoreFlags flags,
                                          GCancellable *cancellable, GError **error);

/**
 * vmctl_client_redo:
 * @session: the session
 * @paths: (nullable) (array zero-terminated=1) (element-type filename): as for an undo
 * @flags: the options
 *
 * Puts undone changes back, by the rules of [method@Vmctl.Client.undo].
 * Returns: (transfer full): as for an undo
 */
VMCTL_PUBLIC JsonNode *vmctl_client_redo (VmctlClient *client, const char *session,
                                          const char *const *paths, VmctlRestoreFlags flags,
                                          GCancellable *cancellable, GError **error);

/**
 * vmctl_client_apply:
 * @session: the session
 * @paths: (nullable) (array zero-terminated=1) (element-type filename): as for an undo
 * @flags: the options
 *
 * Puts a review's changes into its project, by the rules of [method@Vmctl.Client.undo].
 * Returns: (transfer full): as for an undo
 */
VMCTL_PUBLIC JsonNode *vmctl_client_apply (VmctlClient *client, const char *session,
                                           const char *const *paths, VmctlRestoreFlags flags,
                                           GCancellable *cancellable, GError **error);

/**
 * vmctl_client_list_versions:
 * @session: the session
 * @folder: (nullable) (type filename): a new or empty folder, to write each file to as
 *   `NUMBER/PATH`
 *
 * Lists the files that an undo, a redo or an apply has replaced and saved.
 * Returns: (transfer full): the files, under "versions"
 */
VMCTL_PUBLIC JsonNode *vmctl_client_list_versions (VmctlClient *client, const char *session,
                                                   const char *folder, GCancellable *cancellable,
                                                   GError **error);

G_END_DECLS
