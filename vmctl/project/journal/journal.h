/* The journal as it is stored: a folder with a pool of contents, and
 *
 *   entries    for each path, what the guest found there and what it left
 *   names      the paths once more, each ending in a 0, to name the entries that damage has taken
 *
 * An entry is appended before the guest changes its path, and again if the host has changed it
 * since. Its "after" is rewritten in place, so the size follows the paths, not the writes. Nothing
 * is buffered, so a kill loses nothing. The entries of held changes have VMCTL_AREA_HELD before
 * their paths, and a VmctlHold as their "turn". Functions that fail set errno. */
#pragma once

#include "project/journal/pool.h"
#include "project/loops.h"

/* In place of a VmctlHold: the shadow only serves the guest, and is nothing to show or apply. */
#define VMCTL_JOURNAL_ASTRAY 255

typedef struct
{
  guint8 bytes[16];
} VmctlCheck;

/* The "turn" of a working file whose changes the user has told git to overlook. */
#define VMCTL_TURN_OVERLOOKED (-1)

typedef struct
{
  guint32 magic;
  guint32 path_size;
  VmctlState before;
  VmctlCheck before_check; /* Covers the members above, and the path. */
  gint64 busy_since;       /* While an operation is under way: the real time, in microseconds. */
  gint64 turn;             /* For a file that holds git's refs or index; see view/turns.h. */
  VmctlState after;
  VmctlCheck after_check; /* Covers the members from before_check on. */
} VmctlStoredEntry;

typedef struct VmctlEntry VmctlEntry;

struct VmctlEntry
{
  VmctlStoredEntry stored;
  char *path;
  gint64 offset;
  VmctlEntry *first;    /* The oldest entry of this path, which may be this one. */
  VmctlEntry *previous; /* The one before this, or NULL. */
};

typedef struct
{
  GPtrArray *all;   /* Every entry, oldest first. */
  gboolean damaged; /* An entry is missing or altered. */
  GHashTable *lost; /* The paths that have lost an entry, or an entry's "after", to damage. */
  /* Unless NULL, says whether a content that is about to be kept must stay out of exports. */
  gboolean (*is_private) (const char *path, const VmctlContent *content, gpointer data);
  gpointer data;

  /* The rest is for journal.c alone. */
  int dir;
  int entries;
  int names;
  gint64 entries_size;
  gint64 names_size;
  VmctlPool *pool;
  GStringChunk *paths;
  GHashTable *newest;
  gboolean is_first_format;
  GMutex syncing; /* Another thread may sync the journal. */
  _Atomic gboolean dirty;
} VmctlJournal;

/* Reads every entry that is intact. Only one process at a time may have a journal @writable. A
 * content that the journal @base holds is not kept again; @base may be NULL. Fails with
 * EPROTONOSUPPORT for a newer format. */
VmctlJournal *vmctl_journal_open (const char *dir, gboolean writable, VmctlJournal *base);
void vmctl_journal_free (VmctlJournal *journal);

/* Moves the entries of held changes to a journal of their own, with their plain paths, and only the
 * newest of each. That one shares the files of @journal, takes no new entry, and is never freed. */
VmctlJournal *vmctl_journal_split_held (VmctlJournal *journal);

VmctlPool *vmctl_journal_pool (VmctlJournal *journal);

/* The newest entry of @path, or NULL. */
VmctlEntry *vmctl_journal_find (VmctlJournal *journal, const char *path);

/* The newest entry of every path, by path. Free only the array. */
GPtrArray *vmctl_journal_list (VmctlJournal *journal);

/* For sorting an array of entries. */
int vmctl_entry_by_path (gconstpointer a, gconstpointer b);

/* A new entry, with @state as both its before and its after. */
VmctlEntry *vmctl_journal_add (VmctlJournal *journal, const char *path, const VmctlState *state,
                               gint64 turn);

gboolean vmctl_journal_update (VmctlJournal *journal, VmctlEntry *entry);

/* Keeps the content of @path below @root, as vmctl_pool_keep() does. */
gboolean vmctl_journal_keep (VmctlJournal *journal, int root, const char *path, VmctlState *state,
                             gint64 limit);

/* As vmctl_pool_read(). */
gboolean vmctl_journal_read (VmctlJournal *journal, const VmctlState *state, VmctlContent *content);

/* The same as bytes, with a 0 after them; NULL if there are more than @limit. */
GBytes *vmctl_journal_read_bytes (VmctlJournal *journal, const VmctlState *state, gint64 limit);

/* These two may be called from any thread. */
gboolean vmctl_journal_is_synced (VmctlJournal *journal);
gboolean vmctl_journal_sync (VmctlJournal *journal);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (VmctlJournal, vmctl_journal_free)
