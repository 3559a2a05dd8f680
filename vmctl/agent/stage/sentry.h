/* Decides which of the host's links may be followed, and which of its files hold credentials. */
#pragma once

#include "model/share.h"
#include "store/store.h"

typedef struct VmctlSentry VmctlSentry;

/* How a file was reached. */
typedef struct
{
  char *real;
  gboolean is_linked;  /* Its own name is a link, or that of a folder that is copied with it. */
  gboolean is_planted; /* A link on the way is in the project, and so may be a guest's. */
  gboolean is_aliased; /* A link on the way has the name of a credential file. */
} VmctlTrail;

/* Borrows @share. It and @project, which need not be shared, may be NULL. */
VmctlSentry *vmctl_sentry_new (VmctlStore *store, const VmctlShare *share, const char *project,
                               GError **error);
void vmctl_sentry_free (VmctlSentry *sentry);

/* The outermost folder around the real path @path that a guest could have written, or NULL. */
char *vmctl_sentry_find_shared (VmctlSentry *sentry, const char *path);

/* Moves @trail from the real folder that it is at to @path, one name at a time. Fails at a link
 * that a guest could have made, unless that stays in the project. */
gboolean vmctl_sentry_follow (VmctlSentry *sentry, VmctlTrail *trail, const char *path,
                              GError **error);

/* These two give why something must stay on the host, or NULL. The first goes by its place. */
const char *vmctl_sentry_judge_place (VmctlSentry *sentry, const VmctlTrail *trail,
                                      gboolean is_folder);
/* @fd is the file's content, and @source the path by which the user knows the file. */
const char *vmctl_sentry_judge_content (VmctlSentry *sentry, const VmctlTrail *trail,
                                        const char *source, int fd);

void vmctl_trail_clear (VmctlTrail *trail);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (VmctlTrail, vmctl_trail_clear)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VmctlSentry, vmctl_sentry_free)
