/* Sessions as they are kept: a folder each, with a record, a disk and a log. A session is running
 * exactly while its supervisor holds the folder's lock. */
#pragma once

#include "base/store.h"

#define VMCTL_SESSION_RECORD "session.json"
#define VMCTL_SESSION_LOG "log.jsonl"
#define VMCTL_SESSION_REQUEST "request.json" /* For a resume. It may hold passwords. */
#define VMCTL_SESSION_SOCKET "control"
#define VMCTL_SESSION_DISPLAY "display"
#define VMCTL_SESSION_WARM "warm" /* While it is only a warm VM. Holds the agent's name. */

/* With "" for @id, the folder of all sessions. */
char *vmctl_session_dir (VmctlStore *store, const char *id);

/* The record with its "state". Fails with NOT_FOUND. */
JsonObject *vmctl_session_load (VmctlStore *store, const char *id, GError **error);
/* Every record that can be read, newest first. */
GPtrArray *vmctl_session_list (VmctlStore *store);
/* By name, by a unique prefix of its id, or "last". */
JsonObject *vmctl_session_find (VmctlStore *store, const char *reference, GError **error);
gboolean vmctl_session_is_running (JsonObject *record);

/* The pure part of finding. @records is newest first; @folder is where the user is. */
JsonObject *vmctl_session_choose (GPtrArray *records, const char *reference, const char *folder,
                                  GError **error);

/* What users are shown of a record. */
JsonObject *vmctl_session_describe (VmctlStore *store, JsonObject *record);

/* Fails with BUSY while it runs. Touches nothing outside the session's folder. */
gboolean vmctl_session_remove (VmctlStore *store, const char *id, GError **error);

gboolean vmctl_session_pin (VmctlStore *store, const char *id, gboolean pinned, GError **error);
