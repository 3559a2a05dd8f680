/* Starting sessions, working in them, and ending them. */
#pragma once

#include "vmctl/client.h"

G_BEGIN_DECLS

/**
 * vmctl_client_start:
 * @options: what to run, and how
 *
 * Starts a session, after building whatever is missing or out of date. Unless it is detached, the
 * session ends when the caller lets go of the process.
 * Returns: (transfer full): the command, which has been started
 */
VMCTL_PUBLIC VmctlProcess *vmctl_client_start (VmctlClient *client, VmctlOptions *options,
                                               GCancellable *cancellable, GError **error);

/**
 * vmctl_client_plan:
 * @options: as for a start
 *
 * Works out the settings that a start would have. Changes nothing.
 * Returns: (transfer full): each setting's value and source
 */
VMCTL_PUBLIC JsonNode *vmctl_client_plan (VmctlClient *client, VmctlOptions *options,
                                          GError **error);

/**
 * vmctl_client_exec:
 * @session: the session
 * @options: the command and its streams; of the flags, only "env" and "env-file" apply
 *
 * Runs a further command. Fails with %G_IO_ERROR_NOT_CONNECTED if the session is not running.
 * Returns: (transfer full): the command, which has been started
 */
VMCTL_PUBLIC VmctlProcess *vmctl_client_exec (VmctlClient *client, const char *session,
                                              VmctlOptions *options, GCancellable *cancellable,
                                              GError **error);

/**
 * vmctl_client_attach:
 * @session: the session
 * @rows: the terminal's height; 0 leaves the size as it is
 * @columns: the terminal's width
 *
 * Takes over the terminal of a detached session.
 * Returns: (transfer full): the session's command
 */
VMCTL_PUBLIC VmctlProcess *vmctl_client_attach (VmctlClient *client, const char *session,
                                                guint rows, guint columns,
                                                GCancellable *cancellable, GError **error);

/**
 * vmctl_client_copy_in:
 * @session: a running session
 * @host_path: (type filename): what to copy
 * @guest_path: (type filename): where to put it
 *
 * Copies into the guest, as `cp -R` does.
 */
VMCTL_PUBLIC gboolean vmctl_client_copy_in (VmctlClient *client, const char *session,
                                            const char *host_path, const char *guest_path,
                                            GCancellable *cancellable, GError **error);

/**
 * vmctl_client_copy_out:
 * @session: the session, or the path of an export
 * @guest_path: (type filename): what to copy
 * @host_path: (type filename): where to put it
 *
 * Copies out of the guest, as `cp -R` does. If the session has ended, the copy comes from its disk.
 */
VMCTL_PUBLIC gboolean vmctl_client_copy_out (VmctlClient *client, const char *session,
                                             const char *guest_path, const char *host_path,
                                             GCancellable *cancellable, GError **error);

/**
 * vmctl_client_list_sessions:
 *
 * Describes every session, running or kept, as [method@Vmctl.Client.show_session] does.
 * Returns: (transfer full): an array of the sessions
 */
VMCTL_PUBLIC JsonNode *vmctl_client_list_sessions (VmctlClient *client, GError **error);

/**
 * vmctl_client_search_sessions:
 * @running: whether to give only those that run
 * @agent: (nullable): only this agent's
 * @since: (nullable): only those started within a time like "7d", or since a date like "2026-03-14"
 * @flag: (nullable): only those with a finding of this level or a higher one
 * @host: (nullable): only those that reached or were denied this host; "*" is a wildcard
 * @file: (nullable): only those that changed a file that this pattern matches, or one below it
 *
 * As [method@Vmctl.Client.list_sessions], but each ended session has its "verdict". Findings that
 * are missing are worked out and kept, which for @flag and @file may take a second for each disk.
 * Returns: (transfer full): an array of the sessions
 */
VMCTL_PUBLIC JsonNode *vmctl_client_search_sessions (VmctlClient *client, gboolean running,
                                                     const char *agent, const char *since,
                                                     const char *flag, const char *host,
                                                     const char *file, GCancellable *cancellable,
                                                     GError **error);

/**
 * vmctl_client_show_session:
 * @session: the session
 *
 * Describes a session. A running one's `denied`, `failures`, `refusals` and `warnings` are up to
 * date; for those the call waits two seconds at most. Fails with %G_IO_ERROR_INVALID_DATA if the
 * session's files are damaged.
 * Returns: (transfer full): the session
 */
VMCTL_PUBLIC JsonNode *vmctl_client_show_session (VmctlClient *client, const char *session,
                                                  GError **error);

/**
 * vmctl_client_stop_session:
 * @session: the session
 *
 * Ends a session, and waits for the end. A session that has ended already is no error.
 * Returns: (transfer full): the session as it has ended
 */
VMCTL_PUBLIC JsonNode *vmctl_client_stop_session (VmctlClient *client, const char *session,
                                                  GCancellable *cancellable, GError **error);

/**
 * vmctl_client_remove_session:
 * @session: the session
 * @force: whether to remove even a session that is pinned, or has changes that were never applied
 *
 * Removes a session and its evidence. Fails with %G_IO_ERROR_BUSY if the session runs or needs
 * @force.
 */
VMCTL_PUBLIC gboolean vmctl_client_remove_session (VmctlClient *client, const char *session,
                                                   gboolean force, GCancellable *cancellable,
                                                   GError **error);

/**
 * vmctl_client_pin_session:
 * @session: the session
 * @pinned: whether it is to be pinned
 *
 * Pins a session, so that it is never pruned, or unpins it.
 * Returns: (transfer full): the session
 */
VMCTL_PUBLIC JsonNode *vmctl_client_pin_session (VmctlClient *client, const char *session,
                                                 gboolean pinned, GError **error);

G_END_DECLS
