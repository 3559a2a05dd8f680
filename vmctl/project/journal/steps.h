/* Undo, redo and apply are one function of three states of each path: before the guest, after it,
 * and now. plan.c decides the steps, and restore.c takes them. */
#pragma once

#include "project/journal/history.h"

/* One of a path's states, and the journal that holds it. */
typedef struct
{
  const VmctlState *state;
  gboolean replaced; /* It is in the journal of what earlier runs replaced. */
} VmctlVersion;

typedef struct
{
  const VmctlEntry *entry;
  VmctlState now;
  VmctlVersion goal;
  gboolean chosen;
  gboolean acts;
  gboolean only_times; /* It acts, but that is not worth a word. */
  gboolean unsaved;    /* No journal holds what is there now. */
  gboolean keeps_edit; /* The goal is the user's own version, from between the guest's changes. */
  const char *conflict;
} VmctlStep;

typedef struct
{
  VmctlHistory *history;
  VmctlJournal
      *replaced; /* Its paths begin with "undo/" or "redo/": the run that will bring it back. */
  gboolean undo;
  gboolean force;
  GArray *steps; /* By path. */
  GHashTable *by_path;
} VmctlRestore;

/* Fills in the steps. Changes nothing. */
gboolean vmctl_restore_plan (VmctlRestore *restore, GError **error);

gboolean vmctl_restore_read (VmctlRestore *restore, const VmctlStep *step, VmctlVersion version,
                             VmctlContent *content);
