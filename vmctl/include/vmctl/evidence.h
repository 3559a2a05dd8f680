/* What a session has left behind. */
#pragma once

#include "vmctl/client.h"

G_BEGIN_DECLS

/**
 * vmctl_client_read_log:
 * @session: the session, or the path of an export
 * @follow: whether to go on until the session has ended
 * @func: (scope call) (closure user_data): gets each entry, with secrets masked
 *
 * Reads a session's log from its start. From a main loop, use a [class@Vmctl.Monitor].
 */
VMCTL_PUBLIC gboolean vmctl_client_read_log (VmctlClient *client, const char *session,
                                             gboolean follow, VmctlLogFunc func, gpointer user_data,
                                             GCancellable *cancellable, GError **error);

/**
 * vmctl_client_verify:
 * @session: the session, or the path of an export
 * @digest: (nullable): the digest that the seal must have
 *
 * Checks the log, the record, the plan, the request, the disks, the project's changes and the
 * recording against the seal, and the seal against its signature. Of a redacted export it checks
 * the manifest. A check that doesn't hold is no error. Fails with %G_IO_ERROR_BUSY while the
 * session runs.
 * Returns: (transfer full): the checks, the "signer", and what the seal leaves "uncovered"
 */
VMCTL_PUBLIC JsonNode *vmctl_client_verify (VmctlClient *client, const char *session,
                                            const char *digest, GCancellable *cancellable,
                                            GError **error);

/**
 * vmctl_client_verify_signed:
 * @session: the session, or the path of an export
 * @digest: (nullable): the digest that the seal must have
 * @signers: (type filename) (nullable): a file in OpenSSH's allowed_signers format
 *
 * As [method@Vmctl.Client.verify], and @signers must allow the key of each signature. An unsigned
 * session then fails.
 * Returns: (transfer full): the checks, the "signer", and what the seal leaves "uncovered"
 */
VMCTL_PUBLIC JsonNode *vmctl_client_verify_signed (VmctlClient *client, const char *session,
                                                   const char *digest, const char *signers,
                                                   GCancellable *cancellable, GError **error);

/**
 * vmctl_client_show_signer:
 *
 * Describes the key that signs the user's seals: the one that config.yaml names, or else vmctl's
 * own, which this makes if need be.
 * Returns: (transfer full): the key's "path", and its "line" for an allowed_signers file
 */
VMCTL_PUBLIC JsonNode *vmctl_client_show_signer (VmctlClient *client, GCancellable *cancellable,
                                                 GError **error);

/**
 * vmctl_client_report:
 * @session: the session, or the path of an export
 *
 * Makes a session's report. Fails with %G_IO_ERROR_BUSY while the session runs.
 * Returns: (transfer full): one self-contained HTML page. Secrets are masked, but it may hold other
 *   private data.
 */
VMCTL_PUBLIC char *vmctl_client_report (VmctlClient *client, const char *session,
                                        GCancellable *cancellable, GError **error);

/**
 * vmctl_client_export:
 * @session: the session, or the path of an export
 * @path: (type filename): the file to write
 *
 * Writes a small, signed archive with the session's log, changes and findings, and with secrets
 * masked. The calls for a diff, a report, the log and a verification take it in place of the
 * session. Fails with %G_IO_ERROR_BUSY while the session runs.
 */
VMCTL_PUBLIC gboolean vmctl_client_export (VmctlClient *client, const char *session,
                                           const char *path, GCancellable *cancellable,
                                           GError **error);

/**
 * vmctl_client_export_full:
 * @session: the session, or the path of a full export
 * @path: (type filename): the file to write
 *
 * As [method@Vmctl.Client.export], but the archive has the session's own files and its disks, and
 * nothing is masked. It also serves for a replay and a copy.
 */
VMCTL_PUBLIC gboolean vmctl_client_export_full (VmctlClient *client, const char *session,
                                                const char *path, GCancellable *cancellable,
                                                GError **error);

/**
 * vmctl_client_replay:
 * @session: the session, or the path of an export
 * @func: (scope call) (closure user_data): gets each piece, with secrets masked
 *
 * Reads a session's recorded output, without waiting between the pieces.
 */
VMCTL_PUBLIC gboolean vmctl_client_replay (VmctlClient *client, const char *session,
                                           VmctlReplayFunc func, gpointer user_data,
                                           GCancellable *cancellable, GError **error);

G_END_DECLS
