/* One user's templates, agents and sessions. A @session is a name, a unique prefix of an id, or
 * "last". For a call that changes files, "last" is never a session of another project than the
 * current folder's. Once it is set up, a client may be used from several threads. */
#pragma once

#include "vmctl/options.h"
#include "vmctl/process.h"

G_BEGIN_DECLS

#define VMCTL_TYPE_CLIENT (vmctl_client_get_type ())
VMCTL_PUBLIC
G_DECLARE_FINAL_TYPE (VmctlClient, vmctl_client, VMCTL, CLIENT, GObject)

VMCTL_PUBLIC const char *vmctl_get_version (void);
/* The bytes that a name, a patch or raw output in a result stands for. A 0 follows them, so that a
 * name's data is a C string. */
VMCTL_PUBLIC GBytes *vmctl_unescape (const char *text);

/* Keeps its state under @home; with NULL, under $VMCTL_HOME or the XDG folders. */
VMCTL_PUBLIC VmctlClient *vmctl_client_new (const char *home);
VMCTL_PUBLIC void vmctl_client_set_progress (VmctlClient *client, VmctlProgressFunc func,
                                             gpointer user_data, GDestroyNotify destroy);

/* Builds whatever is missing or out of date, and returns once the command has been started. */
VMCTL_PUBLIC VmctlProcess *vmctl_client_start (VmctlClient *client, VmctlOptions *options,
                                               GCancellable *cancellable, GError **error);
/* The settings that a start would have, and where each came from. Changes nothing. */
VMCTL_PUBLIC JsonNode *vmctl_client_plan (VmctlClient *client, VmctlOptions *options,
                                          GError **error);
/* Runs a further command. Of the keys in @options, only "env" and "env-file" apply. */
VMCTL_PUBLIC VmctlProcess *vmctl_client_exec (VmctlClient *client, const char *session,
                                              VmctlOptions *options, GCancellable *cancellable,
                                              GError **error);
/* Takes over the terminal of a detached session. A size of 0 leaves it as it is. */
VMCTL_PUBLIC VmctlProcess *vmctl_client_attach (VmctlClient *client, const char *session,
                                                guint rows, guint columns,
                                                GCancellable *cancellable, GError **error);
/* Both copy as `cp -R` does. Out of an ended session, or an export, the copy comes from its disk;
 * into one, it fails. */
VMCTL_PUBLIC gboolean vmctl_client_copy_in (VmctlClient *client, const char *session,
                                            const char *host_path, const char *guest_path,
                                            GCancellable *cancellable, GError **error);
VMCTL_PUBLIC gboolean vmctl_client_copy_out (VmctlClient *client, const char *session,
                                             const char *guest_path, const char *host_path,
                                             GCancellable *cancellable, GError **error);

/* These four change a running session, and give it as it is then. An allow lifts a deny of the very
 * same rule. A deny cuts the connections that it covers. @ports is [HOSTPORT:]PORT, and @port the
 * host's or else the guest's. */
VMCTL_PUBLIC JsonNode *vmctl_client_allow (VmctlClient *client, const char *session,
                                           const char *const *rules, GCancellable *cancellable,
                                           GError **error);
VMCTL_PUBLIC JsonNode *vmctl_client_deny (VmctlClient *client, const char *session,
                                          const char *const *rules, GCancellable *cancellable,
                                          GError **error);
VMCTL_PUBLIC JsonNode *vmctl_client_publish (VmctlClient *client, const char *session,
                                             const char *ports, GCancellable *cancellable,
                                             GError **error);
VMCTL_PUBLIC JsonNode *vmctl_client_unpublish (VmctlClient *client, const char *session,
                                               const char *port, GCancellable *cancellable,
                                               GError **error);
/* Whether a session with @options could reach HOST[:PORT], and by which rule. Sends nothing. */
VMCTL_PUBLIC JsonNode *vmctl_client_check_policy (VmctlClient *client, VmctlOptions *options,
                                                  const char *destination, GError **error);

/* With @follow, returns only when the session has ended. */
VMCTL_PUBLIC gboolean vmctl_client_read_log (VmctlClient *client, const char *session,
                                             gboolean follow, VmctlLogFunc func, gpointer user_data,
                                             GCancellable *cancellable, GError **error);
VMCTL_PUBLIC JsonNode *vmctl_client_list_sessions (VmctlClient *client, GError **error);
VMCTL_PUBLIC JsonNode *vmctl_client_show_session (VmctlClient *client, const char *session,
                                                  GError **error);
/* Gives the session as it has ended. One that had ended already is no error. */
VMCTL_PUBLIC JsonNode *vmctl_client_stop_session (VmctlClient *client, const char *session,
                                                  GCancellable *cancellable, GError **error);
/* Fails with G_IO_ERROR_BUSY while it runs and, without @force, if it is pinned or has changes that
 * were never applied. */
VMCTL_PUBLIC gboolean vmctl_client_remove_session (VmctlClient *client, const char *session,
                                                   gboolean force, GCancellable *cancellable,
                                                   GError **error);

/* A pinned session is never pruned. */
VMCTL_PUBLIC JsonNode *vmctl_client_pin_session (VmctlClient *client, const char *session,
                                                 gboolean pinned, GError **error);

VMCTL_PUBLIC JsonNode *vmctl_client_list_templates (VmctlClient *client, GError **error);
VMCTL_PUBLIC JsonNode *vmctl_client_show_template (VmctlClient *client, const char *name,
                                                   GError **error);
/* A recipe's path adds the template that the file is named after. Without @refresh, one that is up
 * to date is left alone. */
VMCTL_PUBLIC JsonNode *vmctl_client_build_template (VmctlClient *client, const char *name_or_path,
                                                    gboolean refresh, GCancellable *cancellable,
                                                    GError **error);
/* Makes a template of the qcow2 or raw file at @image, which is only read. Without @replace, fails
 * with G_IO_ERROR_EXISTS if the user has a template of that name. */
VMCTL_PUBLIC JsonNode *vmctl_client_import_template (VmctlClient *client, const char *name,
                                                     const char *image, gboolean replace,
                                                     GCancellable *cancellable, GError **error);
/* Fails with G_IO_ERROR_BUSY while an agent is built on it. */
VMCTL_PUBLIC gboolean vmctl_client_remove_template (VmctlClient *client, const char *name,
                                                    GCancellable *cancellable, GError **error);

VMCTL_PUBLIC JsonNode *vmctl_client_list_agents (VmctlClient *client, GError **error);
VMCTL_PUBLIC JsonNode *vmctl_client_show_agent (VmctlClient *client, const char *name,
                                                GCancellable *cancellable, GError **error);
/* Without @replace, fails with G_IO_ERROR_EXISTS if the user has a different agent of that name. */
VMCTL_PUBLIC JsonNode *vmctl_client_create_agent (VmctlClient *client, const char *name,
                                                  const char *path, gboolean replace,
                                                  GError **error);
VMCTL_PUBLIC JsonNode *vmctl_client_build_agent (VmctlClient *client, const char *name,
                                                 gboolean refresh, GCancellable *cancellable,
                                                 GError **error);
/* Keeps @count paused VMs ready for starts with the agent, "memory" and "cpus" of @options, and
 * returns once they are; 0 turns that off. They end when none was taken for the time @idle, by
 * default an hour, and come back with the next start. */
VMCTL_PUBLIC JsonNode *vmctl_client_warm_agent (VmctlClient *client, VmctlOptions *options,
                                                guint count, const char *idle,
                                                GCancellable *cancellable, GError **error);

/* Also forgets its login. Its sessions, running or kept, are not affected. */
VMCTL_PUBLIC gboolean vmctl_client_remove_agent (VmctlClient *client, const char *name,
                                                 GCancellable *cancellable, GError **error);

/* The "name" of the agent that @options would start, where its "login" lives, and whether a sign-in
 * is "needed" first, since it has no key and no login. */
VMCTL_PUBLIC JsonNode *vmctl_client_show_login (VmctlClient *client, VmctlOptions *options,
                                                GError **error);
/* Starts that agent's sign-in, in a VM with no project. Of @options it takes the streams, the
 * sizes, the variables and the network. The status is 0 once the login is stored. */
VMCTL_PUBLIC VmctlProcess *vmctl_client_login_agent (VmctlClient *client, VmctlOptions *options,
                                                     GCancellable *cancellable, GError **error);

/* Forgets its login and the files under its `keep`, and with @conversations those under
 * `keep-project`. */
VMCTL_PUBLIC JsonNode *vmctl_client_logout_agent (VmctlClient *client, const char *name,
                                                  gboolean conversations, GError **error);

/* Stores a key: with @use_keyring in the desktop's keyring if there is one, else in a private
 * file. */
VMCTL_PUBLIC JsonNode *vmctl_client_set_secret (VmctlClient *client, const char *name,
                                                const char *value, gboolean use_keyring,
                                                GCancellable *cancellable, GError **error);

/* No call gives a value back. */
VMCTL_PUBLIC JsonNode *vmctl_client_list_secrets (VmctlClient *client, GError **error);
VMCTL_PUBLIC gboolean vmctl_client_remove_secret (VmctlClient *client, const char *name,
                                                  GCancellable *cancellable, GError **error);

/* A check that doesn't hold is part of the result, and no error. */
VMCTL_PUBLIC JsonNode *vmctl_client_doctor (VmctlClient *client, GCancellable *cancellable,
                                            GError **error);
/* The same, for the images and sessions of @agent; with NULL, of all. */
VMCTL_PUBLIC JsonNode *vmctl_client_check (VmctlClient *client, const char *agent,
                                           GCancellable *cancellable, GError **error);

/* What takes space, and why it stays. */
VMCTL_PUBLIC JsonNode *vmctl_client_get_usage (VmctlClient *client, GCancellable *cancellable,
                                               GError **error);

/* The limits are written as on the command line; NULL takes the default. Once cancelled, it begins
 * no further removal. */
VMCTL_PUBLIC JsonNode *vmctl_client_prune (VmctlClient *client, const char *older_than,
                                           const char *max_size, gboolean dry_run,
                                           GCancellable *cancellable, GError **error);

G_END_DECLS
