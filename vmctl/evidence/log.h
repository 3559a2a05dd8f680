/* A session's log: one JSON object a line, only ever appended to. Each entry's "prev" is the digest
 * of the line before it, so the digest of the last line stands for them all. */
#pragma once

#include "model/event.h"

#include <gnutls/crypto.h>

#define VMCTL_LOG_FORMAT 1
#define VMCTL_LOG_DIGEST_LENGTH 64
/* Beyond this size, only the entries about the session's rules, limits and end are written. */
#define VMCTL_LOG_LIMIT (256 << 20)

#define VMCTL_LOG_NAME "log.jsonl" /* In a session's folder. */

/* @line is @event as it was stored: not masked, and without its newline. */
typedef void (*VmctlLoggedFunc) (const VmctlEvent *event, const char *line, gpointer data);

typedef struct
{
  int fd;
  char *digest;              /* Of the last line so far. */
  gint64 room;               /* What is left of VMCTL_LOG_LIMIT. */
  gnutls_hash_hd_t so_far;   /* Has been given every line. */
  VmctlSessionStart *origin; /* The id, user and machine of the "start" entry. */
  VmctlLoggedFunc pass_on;   /* If set, gets each line once it is written. It must not block. */
  gpointer pass_on_data;
} VmctlLog;

/* Sets the user, the machine and the version of @start, from the account database and the kernel.
 * The texts are new. */
void vmctl_log_identify (VmctlSessionStart *start);

/* @path must be new or empty, and have no other writer. */
VmctlLog *vmctl_log_new (const char *path, GError **error);
void vmctl_log_free (VmctlLog *log);

/* Logs @event as something that the host saw just now. */
void vmctl_log_write (VmctlLog *log, const VmctlEvent *event);
/* Logs @event as something that the guest claims. Gives the number of bytes written. */
gsize vmctl_log_write_from_guest (VmctlLog *log, const VmctlEvent *event);
gboolean vmctl_log_is_full (VmctlLog *log);

/* The line that would end the log with @seal now, so that it can be signed before it is written.
 * @key is the fingerprint of the key that will sign, or NULL. */
char *vmctl_log_draft_seal (VmctlLog *log, const VmctlSeal *seal, const char *key);
/* Nothing may have been logged since @line was drafted. */
void vmctl_log_write_seal (VmctlLog *log, const char *line);

/* What reading a log from its start finds. */
typedef struct
{
  guint64 lines;
  /* The first line, from 1, that doesn't follow the one before; or 0. */
  guint64 first_broken;
  char digest[VMCTL_LOG_DIGEST_LENGTH + 1]; /* Of the last line, if there is one. */
} VmctlLogChain;

typedef void (*VmctlEventFunc) (const VmctlEvent *event, gpointer data);

/* Gives @func every line, also after a break. A line that is no valid entry comes as
 * VMCTL_EVENT_UNREADABLE, with its text as the detail. A newer format fails with NOT_SUPPORTED. */
gboolean vmctl_log_walk (const char *path, VmctlEventFunc func, gpointer data, VmctlLogChain *chain,
                         GError **error);

/* The first entry of the log in @dir; NULL if it can't be read, or if the second line doesn't
 * follow it. Sets *@goes_on, unless NULL, to whether anything comes after the first line. */
VmctlEvent *vmctl_log_read_first (const char *dir, gboolean *goes_on);
/* The last entry, if it is whole and as short as a seal; else NULL. */
VmctlEvent *vmctl_log_read_last (const char *path);
