/* Lets vmctl-guest replay that the host made or removed a name, since only an operation in the
 * guest's own kernel reaches its watchers. Each replay is a rename that the view only pretends to
 * do: from a name that begins with VMCTL_SIGN_MADE, or to one that begins with VMCTL_SIGN_GONE.
 * Between the lookup of that name and the rename, the path looks as it did before. The guest's
 * kernel has the folder locked for that long, so no process that makes or removes the name is
 * misled.
 *
 * A rename looks up its source first, so a removed name must be in the kernel's cache by then. An
 * earlier rename puts it there: one onto that name, from one that begins with VMCTL_SIGN_KNOWN,
 * which replaces nothing and so fails with EEXIST.
 *
 * The lookup of a sign fails with ENODATA if there is nothing to replay, and with EAGAIN if it is
 * too early. */
#pragma once

#include "project/view/view.h"

VmctlReplay *vmctl_replay_new (VmctlView *view);

/* Notes that the host has made or removed @path. */
void vmctl_replay_expect (VmctlReplay *replay, const char *path);

/* Each of these replies and gives TRUE, if the request is part of a replay. */
gboolean vmctl_replay_lookup (VmctlReplay *replay, fuse_req_t request, VmctlNode *parent,
                              const char *name);
gboolean vmctl_replay_getattr (VmctlReplay *replay, fuse_req_t request, const VmctlNode *node);
gboolean vmctl_replay_rename (VmctlReplay *replay, fuse_req_t request, const char *from,
                              const char *to);
