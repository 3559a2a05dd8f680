/* What vmctl-journal does with a session's journal, in a jail that sees only that and the folders.
 * Its results go to standard output, as one JSON object a line, whose "is" says what it is. */
#pragma once

#include "project/git/moves.h"
#include "project/hiding.h"

#include <gio/gio.h>

struct VmctlHistory
{
  JsonObject *plan;
  JsonObject *request;
  VmctlRules *rules;
  VmctlHiding *hiding; /* For the target. */
  VmctlJournal *journal;
  GPtrArray *entries; /* The newest of each path, by path. */
  int work; /* Where the guest worked. Its folders are missing if they can't be trusted. */
  int target;
  GPtrArray *repositories; /* Those that the session touched, outer ones first. */
  GHashTable *repositories_by_folder;
  GHashTable *repacked; /* Those in which the guest made a pack; NULL until a diff asks. */
  GHashTable *damaged;  /* The journal's files that have been reported as that. */
};

typedef struct
{
  const VmctlEntry *entry;
  const VmctlState *before;
  const VmctlEntry *from; /* Where it was moved from, or NULL. */
  gboolean moved_away;    /* It is another change's "from". */
} VmctlChange;

/* Reads the journal's entries. */
gboolean vmctl_history_open (VmctlHistory *history, gboolean writable, GError **error);

void vmctl_history_print (JsonObject *line);

/* Whether the user's own file at @path, which is as @now says, is a hidden one. */
gboolean vmctl_history_hides (VmctlHistory *history, const char *path, const VmctlState *now);

/* Reports that the journal's file @name is damaged, once. Leaves errno alone. */
void vmctl_history_note_damage (VmctlHistory *history, const char *name);

/* Keeps the objects that an undo would need, and that git may now remove. */
void vmctl_history_preserve (VmctlHistory *history);

/* Does that whenever a live session's view asks on standard input, until the view ends. */
void vmctl_history_serve_view (VmctlHistory *history);

/* Reads every content of the journal and of its replaced versions, and reports what is damaged. */
gboolean vmctl_history_check (VmctlHistory *history, GError **error);

/* Lists the versions that were replaced, and writes them out if there is a folder for that. */
gboolean vmctl_history_versions (VmctlHistory *history, GError **error);

/* Settles what a crash left open, and keeps what the guest left, as far as time allows. */
gboolean vmctl_history_seal (VmctlHistory *history, GError **error);

/* The content of one of @entry's states: from the journal or, failing that, from the folder. */
gboolean vmctl_history_read (VmctlHistory *history, const VmctlEntry *entry,
                             const VmctlState *state, VmctlContent *content);

/* The digest of that content. */
gboolean vmctl_history_digest (VmctlHistory *history, const VmctlEntry *entry,
                               const VmctlState *state, VmctlDigest *digest);

/* Whether two states have the same type, mode and content. FALSE where that can't be known. */
gboolean vmctl_history_same (VmctlHistory *history, const VmctlEntry *entry, const VmctlState *a,
                             const VmctlState *b);

/* The VmctlChanges, by path. */
GArray *vmctl_history_changes (VmctlHistory *history);

gboolean vmctl_history_diff (VmctlHistory *history, GError **error);

/* Undo, redo and apply. */
gboolean vmctl_history_restore (VmctlHistory *history, GError **error);

/* Makes a review's copy. It has no journal yet. */
gboolean vmctl_history_copy (VmctlHistory *history, GError **error);
