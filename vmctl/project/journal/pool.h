/* Where a journal keeps contents, each of them once:
 *
 *   contents   small ones, and the blocks of larger ones, each followed by its list of blocks
 *   large-N    a whole one: a reflink, or a draft
 *   private-N  a whole one with credentials of the user's, which exports leave out
 *
 * A state's "content" is 1 more than an offset in the first, or -N. Functions that fail set errno.
 */
#pragma once

#include "project/journal/state.h"

typedef struct VmctlPool VmctlPool;

/* Borrows @dir, which is the open folder at @path, and @base. What @base holds is not kept again;
 * it may be NULL. A pool that isn't @writable also opens without its files. */
VmctlPool *vmctl_pool_open (int dir, const char *path, gboolean writable, VmctlPool *base);
void vmctl_pool_free (VmctlPool *pool);

/* Tells the pool of a content that an earlier process kept. */
void vmctl_pool_note (VmctlPool *pool, const VmctlState *state);

/* Sets the digest of a state of format 1, which was stored without one. */
gboolean vmctl_pool_adopt (VmctlPool *pool, VmctlState *state);

/* Keeps @content, and notes in @state where. Fails with EFBIG if that could take more than @limit
 * bytes of disk, and with ENOSPC well before the disk is full. */
gboolean vmctl_pool_keep (VmctlPool *pool, const VmctlContent *content, VmctlState *state,
                          gint64 limit);

/* The same for a draft: a content that will likely be replaced, so that its room can be freed. */
gboolean vmctl_pool_keep_draft (VmctlPool *pool, const VmctlContent *content, VmctlState *state,
                                gint64 limit);

/* The same for a private content. Where its file is missing, it counts as not kept. */
gboolean vmctl_pool_keep_private (VmctlPool *pool, const VmctlContent *content, VmctlState *state,
                                  gboolean is_draft);

/* Removes the content of @state if it is a draft, and nothing else has come to need it. */
void vmctl_pool_drop_draft (VmctlPool *pool, const VmctlState *state);

/* Checks the whole content first. Fails with ENODATA if it was not kept, and EBADMSG if it is
 * damaged. */
gboolean vmctl_pool_read (VmctlPool *pool, const VmctlState *state, VmctlContent *content);

/* May be called from one other thread. */
gboolean vmctl_pool_sync (VmctlPool *pool);
