/* Puts a session's processes under a limit of memory and tasks, where systemd allows that. */
#pragma once

#include <gio/gio.h>

/* Moves the process @pid, and so all that it starts afterwards, into a new scope that suits a guest
 * with @memory. Fails unless both limits then hold. */
gboolean vmctl_scope_enter (const char *pid, gint64 memory, GCancellable *cancellable,
                            GError **error);

/* Whether systemd stops this user's scopes, and so their sessions, when their last login ends. */
gboolean vmctl_scope_ends_at_logout (void);
