/* What vmctl-journal does with a session's journal, in a jail that sees only that and the folders.
 * Its results go to standard output, as one JSON object a line. */
#pragma once

#include "project/journal/journal.h"
#include "project/rules.h"

#include <gio/gio.h>

typedef struct
{
  JsonObject *plan;
  JsonObject *request;
  VmctlRules *rules;
  VmctlJournal *journal;
  GPtrArray *entries; /* The newest of each path, by path. */
  int work; /* Where the guest worked. Its folders are missing if they can't be trusted. */
  int target;
} VmctlHistory;

typedef struct
{
  const VmctlEntry *entry;
  const VmctlState *before;
  const VmctlEntry *from; /* Where it was moved from, or NULL. */
  gboolean moved_away;    /* It is another change's "from". */
} VmctlChange;

void vmctl_history_print (JsonObject *line);

/* Settles what a crash left open, and keeps what the guest left, as far as time allows. */
gboolean vmctl_history_seal (VmctlHistory *history, GError **error);

/* The content of one of @entry's states: from the journal or, failing that, from the folder. */
gboolean vmctl_history_read (VmctlHistory *history, const VmctlEntry *entry,
                             const VmctlState *state, VmctlContent *content);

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
