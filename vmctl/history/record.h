/* Sessions as they are kept: a folder each, with a record, a disk and a log. A session is running
 * exactly while its supervisor holds the folder's lock. */
#pragma once

#include "evidence/log.h"
#include "model/record.h"
#include "store/store.h"

#define VMCTL_SESSION_RECORD "session.json"
#define VMCTL_SESSION_LOG VMCTL_LOG_NAME
#define VMCTL_SESSION_REQUEST "request.json"
#define VMCTL_SESSION_SOCKET "control"
#define VMCTL_SESSION_DISPLAY "display"
#define VMCTL_SESSION_WARM "warm"  /* Holds the agent's name, while there is only a warm VM. */
#define VMCTL_SESSION_PIN "pinned" /* A pin can't be in the record, which is sealed. */
#define VMCTL_SESSION_REMOVING "removing" /* Tells what a removal has left from damage. */

/* With "" for @id, the folder of all sessions. */
char *vmctl_session_dir (VmctlStore *store, const char *id);
gboolean vmctl_session_has_file (const char *dir, const char *name);

/* @record must not be a loaded one. */
gboolean vmctl_session_save (const char *dir, const VmctlRecord *record, GError **error);
gboolean vmctl_session_pin (VmctlStore *store, const char *id, gboolean pinned, GError **error);

/* Gives a stand-in if the record is damaged or missing. Fails with NOT_FOUND. */
VmctlRecord *vmctl_session_load (VmctlStore *store, const char *id, GError **error);
/* Every record or stand-in, newest first. */
GPtrArray *vmctl_session_list (VmctlStore *store);
/* Fails for a stand-in, and says what is wrong with the record. */
gboolean vmctl_session_check_record (const VmctlRecord *record, GError **error);

/* Whether @dir, which has no record, is a session all the same, and not the folder of a start or a
 * removal that is unfinished. @is_locked says whether a process holds the folder. */
gboolean vmctl_stand_in_is_due (const char *dir, gboolean is_locked);

/* A stand-in has what the log's first entry or the share still tells, and the message of @damage.
 * If neither can be read, its share's mode is VMCTL_SHARE_UNKNOWN. Only the log tells the layer. */
VmctlRecord *vmctl_stand_in_new (const char *dir, const GError *damage);

/* A copy of @record with the session's size and files, and with any damage to its share. */
VmctlRecord *vmctl_session_describe (VmctlStore *store, const VmctlRecord *record);

/* By name, by a unique prefix of the id, or "last". Gives a stand-in only if the session runs. */
VmctlRecord *vmctl_session_find (VmctlStore *store, const char *reference, GError **error);
/* The same, but gives a stand-in for any session. */
VmctlRecord *vmctl_session_find_any (VmctlStore *store, const char *reference, GError **error);
/* As the one above, for a command that changes files: "last" is never another project's. */
VmctlRecord *vmctl_session_find_to_change (VmctlStore *store, const char *reference,
                                           GError **error);
/* The newest older session that holds changes, and that @record either was resumed from or shares
 * its name and project with. NULL if there is none. */
VmctlRecord *vmctl_session_find_earlier (VmctlStore *store, const VmctlRecord *record);
/* The one of @records, which are newest first, that has @reference as its name or begins its id. */
VmctlRecord *vmctl_session_choose (GPtrArray *records, const char *reference, GError **error);

/* Fails with BUSY while the session runs. Touches nothing outside the session's folder. */
gboolean vmctl_session_remove (VmctlStore *store, const char *id, GError **error);
/* Removes the folders of starts that were killed and of removals that were interrupted, and gives
 * their number. Adds their size to *@freed. */
guint vmctl_session_clear_unfinished (VmctlStore *store, gboolean dry_run, gint64 *freed);
