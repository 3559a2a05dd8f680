/* Sessions as they are kept: a folder each, with a record, a disk and a log. A session is running
 * exactly while its supervisor holds the folder's lock. */
#pragma once

#include "evidence/log.h"
#include "store/store.h"

#define VMCTL_SESSION_RECORD "session.json"
#define VMCTL_SESSION_LOG VMCTL_LOG_NAME
#define VMCTL_SESSION_REQUEST "request.json" /* For a resume. It may hold passwords. */
#define VMCTL_SESSION_SOCKET "control"
#define VMCTL_SESSION_DISPLAY "display"
#define VMCTL_SESSION_WARM "warm"  /* While it is only a warm VM. Holds the agent's name. */
#define VMCTL_SESSION_PIN "pinned" /* Not in the record, which is sealed. */

/* Members of a record. Only a stand-in for a record that can't be read has the last two. */
#define VMCTL_RECORD_REPOSITORY "repository" /* The plan's folder of that name, or null. */
#define VMCTL_RECORD_DAMAGED "damaged"       /* The error's message. */
#define VMCTL_RECORD_NEWER "newer"           /* True if a newer vmctl wrote the record. */

/* With "" for @id, the folder of all sessions. */
char *vmctl_session_dir (VmctlStore *store, const char *id);

/* Sets the check of @record. */
gboolean vmctl_session_save (const char *dir, JsonObject *record, GError **error);

/* The record with its "state", or a stand-in if the record is damaged or missing. Fails with
 * NOT_FOUND. */
JsonObject *vmctl_session_load (VmctlStore *store, const char *id, GError **error);
/* Every record or stand-in, newest first. */
GPtrArray *vmctl_session_list (VmctlStore *store);
gboolean vmctl_session_is_running (JsonObject *record);
gboolean vmctl_session_is_damaged (JsonObject *record);
/* Fails for a stand-in, and says what is wrong with the record. */
gboolean vmctl_session_check_record (JsonObject *record, GError **error);

/* By name, by a unique prefix of its id, or "last". Fails for an ended session's damaged record. */
JsonObject *vmctl_session_find (VmctlStore *store, const char *reference, GError **error);
/* The same, but may give a stand-in. */
JsonObject *vmctl_session_find_any (VmctlStore *store, const char *reference, GError **error);
/* For a command that changes files: "last" is never another project's. May give a stand-in. */
JsonObject *vmctl_session_find_to_change (VmctlStore *store, const char *reference, GError **error);
/* The newest older session that holds changes, and that @record either was resumed from or shares
 * its name and project with. NULL if there is none. */
JsonObject *vmctl_session_find_earlier (VmctlStore *store, JsonObject *record);

/* The pure part of finding by name or id. @records is newest first. */
JsonObject *vmctl_session_choose (GPtrArray *records, const char *reference, GError **error);

/* What users are shown of a record. */
JsonObject *vmctl_session_describe (VmctlStore *store, JsonObject *record);

/* Fails with BUSY while it runs. Touches nothing outside the session's folder. */
gboolean vmctl_session_remove (VmctlStore *store, const char *id, GError **error);

/* Removes the folders of starts that were killed and of removals that were interrupted, and gives
 * their number. Adds their size to *@freed. */
guint vmctl_session_clear_unfinished (VmctlStore *store, gboolean dry_run, gint64 *freed);

gboolean vmctl_session_pin (VmctlStore *store, const char *id, gboolean pinned, GError **error);
