/* Records enough of a repository to tell later which refs and index entries the guest moved.
 *
 * The guest and the host take turns at a repository. A turn of the guest's lasts until the host
 * changes one of the files that hold its values. Each turn has its own entry for each file that the
 * guest changed, and for those that give it its meaning, such as packed-refs. So git can read the
 * repository as it was at both ends of every turn, whatever the host has done to it since.
 *
 * The turns at the refs are counted in the low half of an entry's "turn". An index has turns of its
 * own within those, in the high half, since every `git status` of the host's rewrites it. */
#pragma once

#include "project/view/recorder.h"

typedef struct VmctlTurns VmctlTurns;

/* Borrows them all. @preserver is the socket of project/preserver.h, or -1 for a review's copy, in
 * which no git but the guest's works. */
VmctlTurns *vmctl_turns_new (VmctlJournal *journal, VmctlRecorder *recorder, int root,
                             int preserver);

/* Call before the recorder begins @path, whatever that is. Sets errno. */
gboolean vmctl_turns_begin (VmctlTurns *turns, const char *path);

/* Call when the recorder has ended the operation. Leaves errno alone. */
void vmctl_turns_end (VmctlTurns *turns, gboolean wrote);
