/* The client, and its calls about the host as a whole. */
#pragma once

#include "vmctl/options.h"
#include "vmctl/process.h"

G_BEGIN_DECLS

/**
 * VmctlClient:
 *
 * One user's templates, agents and sessions. Once set up, a client may be used from several
 * threads.
 *
 * A call names a session by its name, a unique prefix of its id, or "last", and fails with
 * %G_IO_ERROR_NOT_FOUND if there is none. For a call that changes files, "last" is never a session
 * of another project than the current folder's.
 */
#define VMCTL_TYPE_CLIENT (vmctl_client_get_type ())
VMCTL_PUBLIC
G_DECLARE_FINAL_TYPE (VmctlClient, vmctl_client, VMCTL, CLIENT, GObject)

/**
 * vmctl_get_version:
 *
 * Gives the library's version.
 * Returns: a text such as "0.1.0"
 */
VMCTL_PUBLIC const char *vmctl_get_version (void);

/**
 * vmctl_unescape:
 * @text: a name, a patch or raw output from a result
 *
 * Gives the bytes that @text stands for.
 * Returns: (transfer full): the bytes. A 0 follows them, so that a name's data is a C string.
 */
VMCTL_PUBLIC GBytes *vmctl_unescape (const char *text);

/**
 * vmctl_client_new:
 * @home: (nullable) (type filename): the state's folder; %NULL for `$VMCTL_HOME` or the XDG folders
 *
 * Makes a client. No file is touched yet.
 * Returns: (transfer full): the client
 */
VMCTL_PUBLIC VmctlClient *vmctl_client_new (const char *home);

/**
 * vmctl_client_set_progress:
 * @func: (nullable) (scope notified) (closure user_data) (destroy destroy): replaces the previous
 *   one
 *
 * Has @func get the notices and the slow steps of all the client's calls.
 */
VMCTL_PUBLIC void vmctl_client_set_progress (VmctlClient *client, VmctlProgressFunc func,
                                             gpointer user_data, GDestroyNotify destroy);

/**
 * vmctl_client_doctor:
 *
 * Checks that this host can run sessions. A check that doesn't hold is no error.
 * Returns: (transfer full): an array of the checks
 */
VMCTL_PUBLIC JsonNode *vmctl_client_doctor (VmctlClient *client, GCancellable *cancellable,
                                            GError **error);

/**
 * vmctl_client_check:
 * @agent: (nullable): the agent whose images and sessions to check; %NULL for all
 *
 * Checks what is stored. A check that doesn't hold is no error.
 * Returns: (transfer full): an array of the checks
 */
VMCTL_PUBLIC JsonNode *vmctl_client_check (VmctlClient *client, const char *agent,
                                           GCancellable *cancellable, GError **error);

/**
 * vmctl_client_get_usage:
 *
 * Finds what takes space, and why each item stays.
 * Returns: (transfer full): what `vmctl df` reports
 */
VMCTL_PUBLIC JsonNode *vmctl_client_get_usage (VmctlClient *client, GCancellable *cancellable,
                                               GError **error);

/**
 * vmctl_client_prune:
 * @older_than: (nullable): a time such as "30d"; %NULL for the default
 * @max_size: (nullable): a size such as "20G"; %NULL for the default
 * @dry_run: whether only to say what would go
 *
 * Removes old sessions, and the images that nothing needs. Once cancelled, it begins no further
 * removal.
 * Returns: (transfer full): what went, and what stayed
 */
VMCTL_PUBLIC JsonNode *vmctl_client_prune (VmctlClient *client, const char *older_than,
                                           const char *max_size, gboolean dry_run,
                                           GCancellable *cancellable, GError **error);

G_END_DECLS
