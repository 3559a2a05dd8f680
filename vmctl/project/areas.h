/* Finds a share's folders on the host, and translates between the view's paths and the host's. */
#pragma once

#include "model/share.h"

/* The names of the areas that a guest may change, and then NULL. */
extern const char *const vmctl_project_areas[];

/* NULL if there is no such area, or no @share. */
const VmctlArea *vmctl_share_find_area (const VmctlShare *share, const char *name);

/* These two give NULL for a path that lies in no area. */
char *vmctl_share_to_host (const VmctlShare *share, const char *view_path);
char *vmctl_share_to_view (const VmctlShare *share, const char *host_path);

/* A path of the view's as users know it: relative to the project, absolute in a mount, and after
 * VMCTL_MEMORY_PREFIX in the memory. */
char *vmctl_share_show_path (const VmctlShare *share, const char *path);

/* The reverse, for a path that starts at the folder @base. NULL if it lies in no area. */
char *vmctl_share_read_path (const VmctlShare *share, const char *shown, const char *base);

/* An O_PATH descriptor of the user's folder; -1 if another has taken its place, or for NULL. */
int vmctl_area_open (const VmctlArea *area);

/* The same for what the guest works on, which in a review is a copy in the session's @dir. */
int vmctl_share_open_work (const char *dir, const VmctlShare *share, const VmctlArea *area);

/* What tells the open folder from a later one at the same path, also after a reboot. */
char *vmctl_folder_identity (int fd);

/* Whether both shares can write some folder. Two worktrees of one repository don't count, since
 * each has its own files, index and branch, and nor does the memory that they have in common. */
gboolean vmctl_shares_overlap (const VmctlShare *share, const VmctlShare *other);
