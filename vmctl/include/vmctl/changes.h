/* What a session changed, and taking it back. */
#pragma once

#include "vmctl/client.h"

G_BEGIN_DECLS

/**
 * VmctlDiffFlags:
 * @VMCTL_DIFF_PATCHES: changes have a "patch" where there is one, and secrets are not masked
 * @VMCTL_DIFF_AGAINST_CLEAN: compare a resumed session's disk with its agent's, not its parent's
 * @VMCTL_DIFF_LINE_COUNTS: changes of text have "insertions" and "deletions", as they do with
 * patches
 * @VMCTL_DIFF_QUICK: for a summary. The disk is examined only if that adds little to the session's
 *   own time, and a part that can't be read is no error. "unexamined" names what was left out.
 *
 * Options of a diff.
 */
typedef enum
{
  VMCTL_DIFF_PATCHES = 1 << 0,
  VMCTL_DIFF_AGAINST_CLEAN = 1 << 1,
  VMCTL_DIFF_LINE_COUNTS = 1 << 2,
  VMCTL_DIFF_QUICK = 1 << 3,
} VmctlDiffFlags;

/**
 * VmctlRestoreFlags:
 * @VMCTL_RESTORE_DRY_RUN: only say what would be done
 * @VMCTL_RESTORE_FORCE: also replace files that the user has changed, after saving them
 * @VMCTL_RESTORE_HELD: only the changes that were still held when the session ended
 *
 * Options of an undo, a redo or an apply.
 */
typedef enum
{
  VMCTL_RESTORE_DRY_RUN = 1 << 0,
  VMCTL_RESTORE_FORCE = 1 << 1,
  VMCTL_RESTORE_HELD = 1 << 2,
} VmctlRestoreFlags;

/**
 * vmctl_client_diff:
 * @session: the session, or the path of an export
 * @only: (nullable): "project" or "disk"; "held" for the project's held changes; %NULL for all
 * @engine: (nullable): what reads the disk, as for `--engine`
 * @flags: the options
 *
 * Lists what a session changed. While the session runs, "disk" is null, and asking for only the
 * disk fails with %G_IO_ERROR_BUSY. A change is "held" while the host lacks it, and also "waiting"
 * unless it is routine, or was once applied, declined or taken over by a resume.
 * Returns: (transfer full): the session's "commits", its changes under "project" and "disk", the
 *   git "refs" that moved, and the "findings"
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
 * Puts a session's held changes into its project, or all the changes of a review, by the rules of
 * [method@Vmctl.Client.undo]. Only a review must have ended, and waits for live sessions.
 * Returns: (transfer full): as for an undo
 */
VMCTL_PUBLIC JsonNode *vmctl_client_apply (VmctlClient *client, const char *session,
                                           const char *const *paths, VmctlRestoreFlags flags,
                                           GCancellable *cancellable, GError **error);

/**
 * vmctl_client_apply_shown:
 * @session: the session
 * @paths: (nullable) (array zero-terminated=1) (element-type filename): as for an undo
 * @digests: (array zero-terminated=1): the "digest" of each change that the user was shown
 * @flags: the options
 *
 * As [method@Vmctl.Client.apply], but a held change that is not as [method@Vmctl.Client.diff] gave
 * it is the conflict "unseen". Use this after asking the user, since a guest may go on writing.
 * Returns: (transfer full): as for an undo
 */
VMCTL_PUBLIC JsonNode *vmctl_client_apply_shown (VmctlClient *client, const char *session,
                                                 const char *const *paths,
                                                 const char *const *digests,
                                                 VmctlRestoreFlags flags, GCancellable *cancellable,
                                                 GError **error);

/**
 * vmctl_client_decline:
 * @session: the session
 * @paths: (nullable) (array zero-terminated=1) (element-type filename): as for an undo
 *
 * Notes that the user has seen a session's held changes and does not want them now. They can still
 * be applied, but no longer wait: a start doesn't name them, and they don't keep the session from
 * being pruned. One that the guest changes again waits again.
 * Returns: whether that was noted
 */
VMCTL_PUBLIC gboolean vmctl_client_decline (VmctlClient *client, const char *session,
                                            const char *const *paths, GCancellable *cancellable,
                                            GError **error);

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
