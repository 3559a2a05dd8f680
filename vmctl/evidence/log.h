/* A session's log: one JSON object a line, only ever appended to. Each entry's "prev" is the digest
 * of the line before it, so the digest of the last line stands for them all. */
#pragma once

#include "model/event.h"

#define VMCTL_LOG_FORMAT 1
/* Beyond this size, only the entries about the session's rules, limits and end are written. */
#define VMCTL_LOG_LIMIT (256 << 20)

#define VMCTL_LOG_NAME "log.jsonl" /* In a session's folder. */

typedef struct VmctlLog VmctlLog;

/* @path must be new or empty, and have no other writer. */
VmctlLog *vmctl_log_new (const char *path, GError **error);
void vmctl_log_free (VmctlLog *log);

/* Logs @event as something that the host saw just now. */
void vmctl_log_write (VmctlLog *log, const VmctlEvent *event);
/* Logs @event as something that the guest claims. Gives the number of bytes written. */
gsize vmctl_log_write_from_guest (VmctlLog *log, const VmctlEvent *event);
/* Lets the log grow by @bytes more, in place of what is left of VMCTL_LOG_LIMIT. */
void vmctl_log_set_room (VmctlLog *log, gint64 bytes);
gboolean vmctl_log_is_full (VmctlLog *log);
/* The digest of the last line so far. */
const char *vmctl_log_get_digest (VmctlLog *log);

/* What reading a log from its start finds. */
typedef struct
{
  guint64 lines;
  guint64 first_broken; /* The first line, from 1, that doesn't follow the one before; or 0. */
  char *digest;         /* Of the last line; NULL for an empty log. */
} VmctlLogChain;

typedef void (*VmctlEventFunc) (const VmctlEvent *event, gpointer data);

/* Gives @func every line, also after a break. A line that is no valid entry comes as
 * VMCTL_EVENT_UNREADABLE, with its text as the detail. A newer format fails with NOT_SUPPORTED. */
gboolean vmctl_log_walk (const char *path, VmctlEventFunc func, gpointer data, VmctlLogChain *chain,
                         GError **error);
void vmctl_log_chain_clear (VmctlLogChain *chain);

/* The first entry of the log in @dir; NULL if it can't be read, or if the second line doesn't
 * follow it. Sets *@goes_on, unless NULL, to whether anything comes after the first line. */
VmctlEvent *vmctl_log_read_first (const char *dir, gboolean *goes_on);
/* The last entry, if it is whole and as short as a seal; else NULL. */
VmctlEvent *vmctl_log_read_last (const char *path);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (VmctlLogChain, vmctl_log_chain_clear)
