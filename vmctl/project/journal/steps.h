/* Undo, redo and apply are each a "run", with a step for each path. A step is one function of three
 * states: before the guest, after it, and now. decide.c works out one step, plan.c all of them,
 * git-steps.c replaces the steps for git's files with moves of its values, and carry-out.c takes
 * them. */
#pragma once

#include "project/journal/worker.h"

/* One of a path's states, and the journal that holds it. */
typedef struct
{
  const VmctlState *state;
  gboolean replaced; /* The state is in the journal of replaced versions. */
  GBytes *bytes;     /* The content, if it is a merge's result and so in no journal. */
} VmctlVersion;

typedef struct
{
  const VmctlEntry *entry;
  const VmctlRepository *repository; /* The one whose own folder holds the path, or NULL. */
  VmctlGitKind kind;
  VmctlState now;
  VmctlVersion goal;
  VmctlConflict conflict;
  const char *detail; /* For the conflict's sentence. */
  gboolean chosen;
  gboolean existed;
  gboolean has_digest; /* The digest in "now" has been worked out. */
  gboolean at_goal;
  gboolean foreign; /* What is there now is none of the versions that the journals know. */
  gboolean acts;
  gboolean only_times; /* The step only sets times, and is not reported. */
  gboolean saves;      /* What is there now goes into the journal of replaced versions. */
  gboolean keeps_edit; /* The goal is the user's own version, from between the guest's changes. */
  gboolean quiet;      /* A conflict is reported only if it is a fault. */
  gboolean early;      /* Git needs this step taken before values can be moved. */
  gboolean done;
} VmctlStep;

typedef struct
{
  VmctlWorker *worker;
  /* The journal of replaced versions. Each path begins with "undo/" or "redo/", for the kind of run
   * that will bring it back. Those of held changes begin with "undo-held/" or "redo-held/".
   * "undo-staged/" and "redo-staged/" hold contents that were only in
   * git's index. */
  VmctlJournal *replaced;
  gint64 number; /* Of this run, among those that replaced something. */
  gboolean undo;
  gboolean force;
  gboolean dry_run;
  /* In a dry run, the paths that the run on the other worker would have changed by now. */
  GHashTable *pretended;
  gboolean resumes;  /* The last run was interrupted. */
  GHashTable *later; /* From vmctl_later_open(). */
  GArray *steps;     /* By path. */
  GHashTable *by_path;
  GHashTable *blanks; /* Empty entries, for the paths that the journal has none for. */
  GHashTable *found;  /* As in git/merge.h. */
  GPtrArray *held;    /* The folders of the guest's repositories that a conflict holds back. */
  GPtrArray *made;    /* GBytes that the steps' goals point into. */
} VmctlRestore;

#define VMCTL_STEP(restore, i) (&g_array_index ((restore)->steps, VmctlStep, i))

/* The steps of a run that lie in one repository. */
typedef struct
{
  VmctlRestore *restore;
  const VmctlRepository *repository;
  GPtrArray *steps;
  gboolean by_bytes[VMCTL_GIT_UNITS];
} VmctlPart;

/* The step's path, from the repository's own folder. */
#define VMCTL_STEP_INSIDE(step) vmctl_repository_inside ((step)->repository, (step)->entry->path)

#define VMCTL_STEP_IN_WHOLE_WORKTREE(part, step)                                                   \
  vmctl_moves_whole_worktree ((part)->restore->worker, (part)->repository, VMCTL_STEP_INSIDE (step))

typedef enum
{
  VMCTL_CAREFUL,
  VMCTL_OVERRIDING, /* Acts even where the user has changed the path. */
  VMCTL_FORCED,     /* Also, an undo goes back past the user's edits, to the start. */
  VMCTL_SWEEPING,   /* Also acts where the guest left the path alone. */
} VmctlResolve;

/* Where the journal of replaced versions has the version of @path that an undo, or else a redo,
 * brings back. */
char *vmctl_restore_replaced_path (const VmctlRestore *restore, gboolean for_undo,
                                   const char *path);

/* decide.c. Changes nothing, and may be called again. */
void vmctl_step_decide (VmctlRestore *restore, VmctlStep *step, VmctlResolve resolve);

/* The version that an undo, or else a redo, brings back. Its state is NULL if there is none. */
VmctlVersion vmctl_step_find_replaced (VmctlRestore *restore, const VmctlStep *step,
                                       gboolean for_undo);

/* mixed.c. Revises the decision if the path is a mixed file. */
void vmctl_step_merge (VmctlRestore *restore, VmctlStep *step, VmctlResolve resolve);

/* Whether the step's conflict is a fault, rather than someone's change to the path. */
gboolean vmctl_step_has_failed (const VmctlStep *step);

/* Keeps the step from acting. If it would have changed more than times, it gets @conflict. */
void vmctl_step_give_up (VmctlStep *step, VmctlConflict conflict);

gboolean vmctl_restore_read (VmctlRestore *restore, const VmctlStep *step, VmctlVersion version,
                             VmctlContent *content);

/* Whether what is at the step's path has the type, the mode and the content of @state, whose
 * content has @digest. */
gboolean vmctl_step_holds (VmctlRestore *restore, VmctlStep *step, const VmctlState *state,
                           const VmctlDigest *digest);

/* plan.c. Fails unless the session changed something in each of the request's paths. */
gboolean vmctl_restore_check_paths (VmctlRestore *restore, GError **error);

/* Fills in the steps, and changes nothing. */
gboolean vmctl_restore_plan (VmctlRestore *restore, GError **error);

/* Gives up the steps that depend on one that won't be taken. */
void vmctl_restore_mind_others (VmctlRestore *restore);

/* git-steps.c. The first only changes the plan. The second is called after the early steps. */
void vmctl_restore_mind_repositories (VmctlRestore *restore);
void vmctl_restore_move_values (VmctlRestore *restore);

/* Whether the guest removed the repository, folder and all. */
gboolean vmctl_part_is_removed (const VmctlPart *part);

/* Whether the step's path is a folder, or is to become one. */
gboolean vmctl_step_is_folder (const VmctlStep *step);

/* Whether the step would change more than times, or has a conflict. */
gboolean vmctl_step_matters (const VmctlStep *step);

/* Keeps the step from acting, with no conflict. */
void vmctl_step_leave_alone (VmctlStep *step);

/* mending.c. Chooses the early steps in a repository that the guest did not make. */
void vmctl_part_mind_files (VmctlPart *part);

/* transfer.c. Moves the refs and the index of a repository that the guest did not make. */
void vmctl_part_move_values (VmctlPart *part);

/* later.c. A table from each VmctlLaterSession of the request to its journal, if that opens. */
GHashTable *vmctl_later_open (VmctlWorker *worker);

/* The name of the newest later session whose change to the step's path still stands, or NULL. */
const char *vmctl_later_find (VmctlRestore *restore, VmctlStep *step);

/* replaced.c. Opens the journal of replaced versions, and notes any damage to it. */
VmctlJournal *vmctl_replaced_open (VmctlWorker *worker, gboolean writable, GError **error);
gint64 vmctl_replaced_next_number (VmctlJournal *replaced);

/* That journal also holds a table of strings: VmctlMerge's "found". */
GHashTable *vmctl_replaced_load_values (VmctlWorker *worker, VmctlJournal *replaced);
gboolean vmctl_replaced_save_values (VmctlJournal *replaced, GHashTable *values);
