/* vmctl-journal's state while it does one job on a session's journal, and the jobs. */
#pragma once

#include "model/journal.h"
#include "project/git/moves.h"
#include "project/hiding.h"
#include "project/mixed/mixed.h"

#include <gio/gio.h>

struct VmctlWorker
{
  const VmctlShare *share;
  const VmctlJobRequest *request;
  VmctlJobSummary summary; /* Printed at the end. */
  VmctlRules *rules;
  VmctlHiding *hiding; /* For the target. */
  VmctlJournal *journal;
  GPtrArray *entries; /* The newest of each path, by path. */
  int work;           /* Where the guest worked. Areas that can't be trusted are missing. */
  int target;
  GPtrArray *repositories; /* Those that the session touched, outer ones first. */
  GHashTable *repositories_by_folder;
  char *temporary; /* The name of a file while it is being written. */
  /* The held changes are a review of their own, so a second worker does each job on them. It has no
   * repositories, and its "shared" is the first. */
  VmctlWorker *held;
  VmctlWorker *shared;
  const VmctlEntry *frozen; /* What the guest left here reads as these bytes. */
  GBytes *frozen_bytes;
  GPtrArray *damaged; /* The names of the journal's files that were found damaged. */
};

/* A path that the session changed. */
typedef struct
{
  const VmctlEntry *entry;
  const VmctlState *before;
  const VmctlState *after;
  const VmctlRepository *repository; /* The one whose own folder holds the path, or NULL. */
  VmctlGitKind kind;
  const VmctlEntry *from; /* Where it was moved from, or NULL. */
  gboolean moved_away;    /* It is another delta's "from". */
  gboolean has_new_token;
} VmctlDelta;

/* Reads the journal's entries. */
gboolean vmctl_worker_open (VmctlWorker *worker, gboolean writable, GError **error);

/* In results.c. All but the first take the view's paths, and show them as users know them. */

void vmctl_worker_print (VmctlLineKind kind, gpointer value);

/* Prints @outcome as a line of @kind. For a conflict, its "why" is only the detail, or NULL. */
void vmctl_worker_print_outcome (VmctlWorker *worker, VmctlLineKind kind, VmctlPathOutcome outcome);

/* Prints a ref's move, which may be a step of an undo. */
void vmctl_worker_print_move (VmctlWorker *worker, const VmctlRepository *repository,
                              const VmctlGitMove *move);

/* NULL for the repository that git uses in the project, which results don't name. */
char *vmctl_worker_show_repository (VmctlWorker *worker, const char *folder);

/* In the other files. */

/* Whether the user's own file at @path, which is as @now says, is a hidden one. */
gboolean vmctl_worker_hides (VmctlWorker *worker, const char *path, const VmctlState *now);

/* Notes for the summary that the journal's file @name is damaged. Leaves errno alone. */
void vmctl_worker_note_damage (VmctlWorker *worker, const char *name);

/* Keeps the objects that an undo would need, and that git may now remove. */
void vmctl_worker_preserve (VmctlWorker *worker);

/* Preserves whenever a live session's view asks on standard input, until the view ends. */
gboolean vmctl_worker_serve_view (VmctlWorker *worker, GError **error);

/* Reads every content of the journal and of its replaced versions, and reports what is damaged. */
gboolean vmctl_worker_check (VmctlWorker *worker, GError **error);

/* Lists the versions that were replaced, and writes them out if there is a folder for that. */
gboolean vmctl_worker_versions (VmctlWorker *worker, GError **error);

/* Settles what a crash left open, and keeps what the guest left, as far as time allows. */
gboolean vmctl_worker_seal (VmctlWorker *worker, GError **error);

/* Whether the guest's file at @entry is untouched since the guest left it. */
gboolean vmctl_worker_is_as_left (VmctlWorker *worker, const VmctlEntry *entry);

/* The content of one of @entry's states: from the journal or, failing that, from the folder. */
gboolean vmctl_worker_read (VmctlWorker *worker, const VmctlEntry *entry, const VmctlState *state,
                            VmctlContent *content);

/* The same as bytes, with a 0 after them; NULL if there are more than @limit. */
GBytes *vmctl_worker_read_bytes (VmctlWorker *worker, const VmctlEntry *entry,
                                 const VmctlState *state, gint64 limit);

/* The digest of that content. */
gboolean vmctl_worker_digest (VmctlWorker *worker, const VmctlEntry *entry, const VmctlState *state,
                              VmctlDigest *digest);

/* Reads the guest's file at @entry once for all, until the next call. A running guest then can't
 * make a digest and a patch of one change disagree. */
void vmctl_worker_freeze (VmctlWorker *worker, const VmctlEntry *entry);

/* The digest of the held change at @entry, as in pin.h; NULL if its content can't be read. */
char *vmctl_worker_pin (VmctlWorker *worker, const VmctlEntry *entry);

/* Whether two states have the same type, mode and content. FALSE where that can't be known. */
gboolean vmctl_worker_same (VmctlWorker *worker, const VmctlEntry *entry, const VmctlState *a,
                            const VmctlState *b);

/* The session's VmctlDeltas, sorted by path, with renames paired. */
GArray *vmctl_worker_list_deltas (VmctlWorker *worker);

/* Sets "has_new_token" where a file now holds a secret, by the request's mask, that it did not. */
void vmctl_tokens_find_new (VmctlWorker *worker, GArray *changes);

/* NULL unless a file at @path is a mixed one. */
const VmctlMixedFormat *vmctl_worker_format (const VmctlWorker *worker, const char *path);

/* For the journal's "is_private". */
gboolean vmctl_worker_is_private (const char *path, const VmctlContent *content, gpointer worker);

/* Whether the change is to git's settings or pointers, and passed unasked. */
gboolean vmctl_delta_is_harmless (VmctlWorker *worker, const VmctlDelta *change);

/* Whether the change only installs a hook of git-lfs, or rewords one. */
gboolean vmctl_delta_is_lfs_hook (VmctlWorker *worker, const VmctlDelta *change);

/* NULL if there is nothing to show. */
char *vmctl_worker_make_patch (VmctlWorker *worker, const VmctlDelta *change);

gboolean vmctl_worker_diff (VmctlWorker *worker, GError **error);

/* Undo, redo and apply. */
gboolean vmctl_worker_restore (VmctlWorker *worker, GError **error);

/* Gives a resume its parent's held changes. */
gboolean vmctl_worker_inherit (VmctlWorker *worker, GError **error);

/* Makes a review's copy, before there is a journal. */
gboolean vmctl_worker_copy (VmctlWorker *worker, GError **error);
