/* Reads a session's log. */
#pragma once

#include "model/record.h"
#include "store/store.h"

/* Gives each entry to @func, masked. With @follow, goes on until the session has ended. */
gboolean vmctl_session_read_log (VmctlStore *store, const VmctlRecord *record, gboolean follow,
                                 VmctlLogFunc func, gpointer data, GCancellable *cancellable,
                                 GError **error);
