/* A session's log: one JSON object a line, only ever appended to. Each entry's "prev" is the digest
 * of the line before it, so the digest of the last line stands for them all. */
#pragma once

#include <json-glib/json-glib.h>

#define VMCTL_LOG_FORMAT 1
/* Beyond it, only the entries about the session's rules, limits and end are written. */
#define VMCTL_LOG_LIMIT (256 << 20)

#define VMCTL_LOG_NAME "log.jsonl" /* In a session's folder. */

typedef struct VmctlLog VmctlLog;

/* @path must be new or empty, and have no other writer. */
VmctlLog *vmctl_log_new (const char *path, GError **error);
void vmctl_log_free (VmctlLog *log);

/* Writes something that the host saw, with the time, @type and the members of @fields. */
void vmctl_log_write (VmctlLog *log, const char *type, JsonObject *fields);
/* The same for what the guest only claims. Gives the line's size. */
gsize vmctl_log_write_from_guest (VmctlLog *log, const char *type, JsonObject *fields);
/* That a limit was reached. @value is in bytes or seconds. */
void vmctl_log_write_limit (VmctlLog *log, const char *limit, gint64 value);
/* In place of what is left of VMCTL_LOG_LIMIT. */
void vmctl_log_set_room (VmctlLog *log, gint64 bytes);
gboolean vmctl_log_is_full (VmctlLog *log);
/* Of the last line so far. */
const char *vmctl_log_get_digest (VmctlLog *log);

/* What reading a log from its start finds. */
typedef struct
{
  guint64 lines;
  guint64 first_broken; /* The first line, from 1, that doesn't follow the one before; or 0. */
  char *digest;         /* Of the last line; NULL for an empty log. */
} VmctlLogChain;

/* Gives @func each entry that can be parsed, also after a break. Fails with NOT_SUPPORTED for a
 * newer format. */
gboolean vmctl_log_walk (const char *path, void (*func) (JsonObject *entry, gpointer data),
                         gpointer data, VmctlLogChain *chain, GError **error);
void vmctl_log_chain_clear (VmctlLogChain *chain);

/* The first entry, or NULL if it can't be read or the second doesn't follow it. *@goes_on, unless
 * that is NULL, says whether anything comes after the first line. */
JsonObject *vmctl_log_read_first (const char *path, gboolean *goes_on);
/* The last entry, if it is whole and as short as a seal; else NULL. */
JsonObject *vmctl_log_read_last (const char *path);

/* Whether @object has each field that @entry was written with. FALSE if @entry is NULL. */
gboolean vmctl_log_entry_agrees (JsonObject *entry, JsonObject *object);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (VmctlLogChain, vmctl_log_chain_clear)
