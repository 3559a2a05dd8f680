/* Keeps the objects that a live session's guest takes off every branch or out of the index, while
 * it still runs. The host's `git gc` may remove them at once, and then no undo could bring them
 * back. So their files are pinned before the change, and they are copied into the journal after it.
 *
 * The view sends two kinds of packet, each a string with its 0. They are not the messages of
 * ipc/message.h, since those need a descriptor, and a guest can use up the view's.
 * - A repository's folder, to have it pinned. The answer is an int: 0, or an errno.
 * - An empty one, when the guest has changed a ref or an index. It has no answer. */
#pragma once

#include "model/share.h"

/* Gives the view's socket. Its first message starts a job, which holds the journal's lock until
 * every copy of the socket is closed. */
int vmctl_preserver_start (const char *dir, const VmctlShare *share, GError **error);
