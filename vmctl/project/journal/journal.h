/* The journal as it is stored: a folder with
 *
 *   entries    for each path, what the guest found there and what it left
 *   contents   the bytes of small files, one after another
 *   large-N    those of a larger or sparse one, as a reflink where possible
 *
 * An entry is appended before the guest changes its path, and again if the host has changed it
 * since. Its "after" is rewritten in place, so the size follows the paths, not the writes. Nothing
 * is buffered, so a kill loses nothing. Functions that fail set errno. */
#pragma once

#include "project/journal/state.h"

typedef struct
{
  guint32 magic;
  guint32 path_size;
  gint64 busy_since; /* While an operation is under way: the real time, in microseconds. */
  VmctlState before;
  VmctlState after;
} VmctlStoredEntry;

typedef struct VmctlEntry VmctlEntry;

struct VmctlEntry
{
  VmctlStoredEntry stored;
  char *path;
  gint64 offset;
  VmctlEntry *first; /* The oldest entry of this path, which may be this one. */
};

typedef struct VmctlJournal VmctlJournal;

/* Reads as far as the entries are whole. Only one process at a time may have it @writable.
 * Fails with EPROTONOSUPPORT for a newer format. */
VmctlJournal *vmctl_journal_open (const char *dir, gboolean writable);
void vmctl_journal_free (VmctlJournal *journal);

/* The newest entry of @path, or NULL. */
VmctlEntry *vmctl_journal_find (VmctlJournal *journal, const char *path);

/* The newest entry of every path, by path. Free only the array. */
GPtrArray *vmctl_journal_list (VmctlJournal *journal);

/* A new entry, with @state as both its before and its after. */
VmctlEntry *vmctl_journal_add (VmctlJournal *journal, const char *path, const VmctlState *state);

gboolean vmctl_journal_update (VmctlJournal *journal, const VmctlEntry *entry);

/* Keeps the content of @path below @root, and notes in @state where. Fails with EFBIG if that would
 * take more than @limit bytes of disk, and with ENOSPC well before the disk is full. */
gboolean vmctl_journal_keep (VmctlJournal *journal, int root, const char *path, VmctlState *state,
                             gint64 limit);

/* Fails with ENODATA if it was not kept. */
gboolean vmctl_journal_read (VmctlJournal *journal, const VmctlState *state, VmctlContent *content);

/* These two may be called from any thread. */
gboolean vmctl_journal_is_synced (VmctlJournal *journal);
gboolean vmctl_journal_sync (VmctlJournal *journal);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (VmctlJournal, vmctl_journal_free)
