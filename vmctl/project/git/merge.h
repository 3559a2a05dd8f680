/* Takes a session's moves out of a repository, or puts them in, by value. merge.c decides the
 * steps, rescue.c saves the commits that they would leave on no branch, and write.c takes them. */
#pragma once

#include "project/journal/worker.h"

typedef struct
{
  VmctlWorker *worker;
  const VmctlRepository *repository;
  VmctlGit *git;
  gboolean undo;
  gboolean force;
  /* What earlier runs found in place of a move's old or new value, and are to go back to.
   * Borrowed. */
  GHashTable *found;

  GHashTable *now;    /* The values as they are. */
  GHashTable *after;  /* The values as the steps leave them. The strings are borrowed. */
  GArray *steps;      /* VmctlGitMoves from "now" to "after". */
  GArray *mended;     /* The moves that mending has made already. */
  GArray *conflicts;  /* VmctlPathOutcomes. Each path is a vmctl_git_file_of(). */
  GArray *branches;   /* VmctlTips that are to get a branch. */
  GArray *dropped;    /* VmctlTips that no ref will reach. */
  gboolean is_mended; /* The guest wrecked the repository, and this run has mended it. */
  gboolean has_moved_refs;
} VmctlMerge;

VmctlMerge *vmctl_merge_new (VmctlWorker *worker, const VmctlRepository *repository,
                             GHashTable *found);
void vmctl_merge_free (VmctlMerge *merge);

/* Reads the values as they are now: all refs, and each index that the session moved. */
gboolean vmctl_merge_read (VmctlMerge *merge, GError **error);

/* Fills in the steps and the conflicts. */
void vmctl_merge_plan (VmctlMerge *merge);

/* Adds a conflict unless the repository has, or can be given, the objects that the steps need. With
 * @is_whole_history, that is all that any ref will reach. */
void vmctl_merge_gather_objects (VmctlMerge *merge, gboolean is_whole_history);

/* Keeps in @replaced, as versions of the run @number, what the user had staged and the steps take
 * out of the index. */
gboolean vmctl_merge_save_staged (VmctlMerge *merge, VmctlJournal *replaced, gint64 number);

void vmctl_merge_add_conflict (VmctlMerge *merge, const char *name, VmctlConflict reason,
                               const char *detail);

/* Puts the contents that vmctl_merge_save_staged() kept back into the repository, in case git has
 * since removed them. */
void vmctl_merge_recover_staged (VmctlMerge *merge, VmctlJournal *replaced);

/* Whether a value of the repository is not as the guest left it, remotes aside. */
gboolean vmctl_merge_has_foreign_values (VmctlMerge *merge);

/* Whether an earlier run has left a value in "found". */
gboolean vmctl_merge_was_forced (VmctlMerge *merge);

/* Whether an earlier run got as far as vmctl_merge_note_found(). */
gboolean vmctl_merge_has_run (VmctlMerge *merge);

#define VMCTL_MERGE_IN "in"
#define VMCTL_MERGE_OUT "out"

/* Notes in "found" what the steps are about to replace. @first_direction says whether the session's
 * moves were in the repository or out of it before any run, and is NULL if that is not known. */
void vmctl_merge_note_found (VmctlMerge *merge, const char *first_direction);

/* Fills in the branches and the dropped tips. With conflicts, no step will be taken. */
void vmctl_merge_rescue (VmctlMerge *merge);

/* The next three add a conflict if they fail. */
gboolean vmctl_merge_write_branches (VmctlMerge *merge);
gboolean vmctl_merge_write_refs (VmctlMerge *merge);
gboolean vmctl_merge_write_indexes (VmctlMerge *merge);

/* In journal/results.c. A unit that goes back @by_bytes is printed with the steps for its files. */
void vmctl_merge_print (const VmctlMerge *merge, const gboolean by_bytes[VMCTL_GIT_UNITS]);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (VmctlMerge, vmctl_merge_free)
