/* Why an undo, a redo or an apply leaves a path or a ref alone. The library has a sentence for
 * each. */
#pragma once

#define VMCTL_CONFLICT_CHANGED "changed"
#define VMCTL_CONFLICT_LATER "later"
#define VMCTL_CONFLICT_HIDDEN "hidden"
#define VMCTL_CONFLICT_NOT_KEPT "not-kept"
#define VMCTL_CONFLICT_DAMAGED "damaged"
#define VMCTL_CONFLICT_NOT_SAVED "not-saved"
#define VMCTL_CONFLICT_NOT_WRITTEN "not-written"
#define VMCTL_CONFLICT_NOT_EMPTY "not-empty"
#define VMCTL_CONFLICT_NO_FOLDER "no-folder"
#define VMCTL_CONFLICT_RENAMED "renamed"

#define VMCTL_CONFLICT_REPOSITORY "repository"
#define VMCTL_CONFLICT_LOCKED "locked"
#define VMCTL_CONFLICT_MOVED "moved"
#define VMCTL_CONFLICT_COMMITTED "committed"
#define VMCTL_CONFLICT_CHECKED_OUT "checked-out"
#define VMCTL_CONFLICT_CLASH "clash"
#define VMCTL_CONFLICT_NO_OBJECTS "no-objects"
#define VMCTL_CONFLICT_WRECKED "wrecked"
#define VMCTL_CONFLICT_UNREADABLE "unreadable"
#define VMCTL_CONFLICT_OUTDATED "outdated"
#define VMCTL_CONFLICT_REFUSED "refused"
