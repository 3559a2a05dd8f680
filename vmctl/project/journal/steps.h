/* Undo, redo and apply are one function of three states of each path: before the guest, after it,
 * and now. decide.c applies it to a path, plan.c to all of them, repositories.c puts git's values
 * in the place of its files, and restore.c takes the steps. */
#pragma once

#include "project/journal/worker.h"

/* One of a path's states, and the journal that holds it. */
typedef struct
{
  const VmctlState *state;
  gboolean replaced; /* It is in the journal of what earlier runs replaced. */
} VmctlVersion;

typedef struct
{
  const VmctlEntry *entry;
  const VmctlRepository *repository; /* Whose own folder it lies in, or NULL. */
  VmctlGitKind kind;
  VmctlState now;
  VmctlVersion goal;
  VmctlConflict conflict;
  const char *detail; /* For the conflict's sentence. */
  gboolean chosen;
  gboolean existed;
  gboolean has_digest; /* Of what is there now. */
  gboolean at_goal;
  gboolean foreign; /* What is there now is none of the versions that the journals know. */
  gboolean acts;
  gboolean only_times; /* It acts, but that is not worth a word. */
  gboolean saves;      /* What is there now goes into the journal of replaced versions. */
  gboolean keeps_edit; /* The goal is the user's own version, from between the guest's changes. */
  gboolean quiet;      /* That the host has changed it is not worth a word. */
  gboolean early;      /* Git needs it before values can be moved. */
  gboolean done;
} VmctlStep;

typedef struct
{
  VmctlWorker *worker;
  /* Its paths begin with "undo/" or "redo/": the run that will bring them back. With "-staged"
   * before the slash, they are contents that were only in git's index. */
  VmctlJournal *replaced;
  gint64 number; /* Of this run, among those that replaced something. */
  gboolean undo;
  gboolean force;
  gboolean dry_run;
  gboolean resumes; /* The last run was interrupted. */
  GPtrArray *later;
  GArray *steps; /* By path. */
  GHashTable *by_path;
  GHashTable *blanks; /* The entries of the steps that the session has none for. */
} VmctlRestore;

#define VMCTL_STEP(restore, i) (&g_array_index ((restore)->steps, VmctlStep, i))

typedef enum
{
  VMCTL_CAREFUL,
  VMCTL_OVERRIDING, /* Also where the user has changed it. */
  VMCTL_FORCED,     /* And an undo goes back past the user's edits, to the start. */
  VMCTL_SWEEPING,   /* And also where the guest left it alone. */
} VmctlResolve;

/* decide.c. Changes nothing, and may be called again. */
void vmctl_step_decide (VmctlRestore *restore, VmctlStep *step, VmctlResolve resolve);

/* Whether its conflict is a fault, and not that someone has changed the path. */
gboolean vmctl_step_has_failed (const VmctlStep *step);

/* It won't act. If it would have, it has @conflict, which may be NULL. */
void vmctl_step_give_up (VmctlStep *step, VmctlConflict conflict);

gboolean vmctl_restore_read (VmctlRestore *restore, const VmctlStep *step, VmctlVersion version,
                             VmctlContent *content);

/* Whether what is at the step's path has the type, the mode and the content of @state, whose
 * content has @digest. */
gboolean vmctl_step_holds (VmctlRestore *restore, VmctlStep *step, const VmctlState *state,
                           const VmctlDigest *digest);

/* plan.c. Fills in the steps, and changes nothing. */
gboolean vmctl_restore_plan (VmctlRestore *restore, GError **error);

/* Gives up the steps that depend on one that won't be taken. */
void vmctl_restore_mind_others (VmctlRestore *restore);

/* repositories.c. The first changes nothing. The second comes after the early steps. */
void vmctl_restore_mind_repositories (VmctlRestore *restore);
void vmctl_restore_move_values (VmctlRestore *restore);

/* later.c. The journals of the later sessions that the request lists. */
GPtrArray *vmctl_later_open (VmctlWorker *worker);

/* The name of the newest of those whose change to the step's path still stands, or NULL. */
const char *vmctl_later_find (VmctlRestore *restore, VmctlStep *step);

/* replaced.c. Reports its damage. */
VmctlJournal *vmctl_replaced_open (VmctlWorker *worker, gboolean writable, GError **error);
gint64 vmctl_replaced_next_number (VmctlJournal *replaced);

/* The table of strings that it holds beside the versions: the values that forced runs found. */
GHashTable *vmctl_replaced_load_values (VmctlWorker *worker, VmctlJournal *replaced);
gboolean vmctl_replaced_save_values (VmctlJournal *replaced, GHashTable *values);
