/* Writes the journal as the guest works. An operation begins each path that it may change, does its
 * work only if all of those succeed, and ends in any case. Functions that fail set errno. */
#pragma once

#include "model/share.h"
#include "project/journal/journal.h"

/* Each name counts as this many bytes of growth, so that the quota caps their number too. */
#define VMCTL_BYTES_PER_NAME 4096

/* Only recorder.c changes the members. */
typedef struct
{
  VmctlJournal *journal;
  int root;
  GPtrArray *begun;   /* The VmctlEntries that the operation under way has begun. */
  GHashTable *names;  /* For each file, the entries that the guest left it at. */
  GHashTable *linked; /* The files that the guest has linked. */
  gint64 growth;      /* By how many bytes the guest has grown the folders. */
} VmctlRecorder;

/* Borrows both. */
VmctlRecorder *vmctl_recorder_new (VmctlJournal *journal, int root);

/* Saves what is at @path, unless it is still as the guest left it. */
gboolean vmctl_recorder_begin (VmctlRecorder *recorder, const char *path);

/* Gives @path an entry in @turn, though no operation may come to change it. */
gboolean vmctl_recorder_observe (VmctlRecorder *recorder, const char *path, gint64 turn);

/* Begins every name that the journal knows for the file. */
gboolean vmctl_recorder_begin_file (VmctlRecorder *recorder, const VmctlState *file);

/* Saves the times of a folder whose entries are about to change. */
gboolean vmctl_recorder_note_folder (VmctlRecorder *recorder, const char *path);

/* Notes what the guest left at each path that was begun. Leaves errno alone. */
void vmctl_recorder_end (VmctlRecorder *recorder, gboolean wrote, gboolean succeeded);

/* Keeps the mixed file that was just written at @path, in place of the state @earlier of its entry.
 * The user may edit it before the session ends, and an undo must still tell whose each setting is.
 */
void vmctl_recorder_keep_merged (VmctlRecorder *recorder, const char *path,
                                 const VmctlContent *content, const VmctlState *earlier);

/* The entry of @path, if @now is what the guest left there. */
const VmctlEntry *vmctl_recorder_left (VmctlRecorder *recorder, const char *path,
                                       const VmctlState *now);

void vmctl_recorder_note_link (VmctlRecorder *recorder, const VmctlState *file);

/* Whether the guest gave the file another name, and the host has changed the file since. */
gboolean vmctl_recorder_host_changed_link (VmctlRecorder *recorder, const VmctlState *file);

/* Whether the guest itself linked the file, and the journal knows all its names. */
gboolean vmctl_recorder_owns_links (VmctlRecorder *recorder, const VmctlState *file);

/* The paths that the guest has linked the file at, if any. Free only the array. */
GPtrArray *vmctl_recorder_list_links (VmctlRecorder *recorder, const VmctlState *file);

/* What a file adds to the growth. */
gint64 vmctl_recorder_weigh (const VmctlState *state);

/* The rest is for the places of shadows, of which only the newest entry counts. */

/* Notes that the file now at @entry's place is what an earlier guest left there. */
gboolean vmctl_recorder_adopt (VmctlRecorder *recorder, VmctlEntry *entry);

/* Notes why the change is held. */
void vmctl_recorder_mark (VmctlRecorder *recorder, const char *place, VmctlHold hold);

/* Notes that the shadow is no change any more. */
void vmctl_recorder_retire (VmctlRecorder *recorder, const char *place);

/* From now on the change starts from the content @found, or with NULL from no file. */
void vmctl_recorder_rebase (VmctlRecorder *recorder, const char *place, GBytes *found);
