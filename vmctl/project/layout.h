/* Where the parts of a share are, in a session's folder and inside the jails. */
#pragma once

#include "sandbox/jail.h"

/* In a session's folder. No jail can write the first two, which hold its VmctlShare. */
#define VMCTL_SHARE_FILE "share.json"
#define VMCTL_SHARE_SPARE_FILE "share-spare.json"
#define VMCTL_SHARE_JOURNAL "journal"
#define VMCTL_SHARE_COPY "review"
#define VMCTL_SHARE_HELD "held" /* The guest's own versions; see view/shadows.h. */
#define VMCTL_SHARE_HELD_NOTES "held.json"
#define VMCTL_SHARE_HELD_LOCK "held.lock"
#define VMCTL_SHARE_SOCKET "view" /* The view takes applies here while the session runs. */
#define VMCTL_SHARE_OWN_FILES "own-files.json"

/* In the journal's folder. */
#define VMCTL_JOURNAL_ENTRIES "entries"
#define VMCTL_JOURNAL_NAMES "names"
#define VMCTL_JOURNAL_CONTENTS "contents"
#define VMCTL_JOURNAL_LARGE "large-"
#define VMCTL_JOURNAL_PRIVATE "private-"
#define VMCTL_JOURNAL_MOVES "moves"
#define VMCTL_JOURNAL_GIT_NOTES "git-notes" /* A VmctlGitNotes. */
#define VMCTL_JOURNAL_CARRIED "carried"     /* A VmctlCarriedList, from the session's end on. */
#define VMCTL_JOURNAL_COMMITS "commits"     /* A VmctlGitWork, from the session's end on. */
#define VMCTL_JOURNAL_OBJECTS "objects-"
#define VMCTL_JOURNAL_SEALED "sealed"
#define VMCTL_JOURNAL_ENDED "ended" /* Tells a lost seal from a crash. */
#define VMCTL_JOURNAL_REPLACED "replaced"
/* Among the replaced versions, this begins the paths of those that the view saved. */
#define VMCTL_REPLACED_WHILE_RUNNING "applied/"
#define VMCTL_JOURNAL_APPLIED VMCTL_JOURNAL_REPLACED "/applied" /* Empty if only in part. */
#define VMCTL_JOURNAL_UNDONE VMCTL_JOURNAL_REPLACED "/undone"   /* Exists while all is undone. */

/* What the journal and a review copy leave free. A session is stopped at less. */
#define VMCTL_JOURNAL_RESERVE (G_GINT64_CONSTANT (576) << 20)

/* An area is a folder at the top of the view: one of these, or one for each --mount. Every path of
 * the view and of the journal begins with an area's name. */
#define VMCTL_AREA_PROJECT "project"
#define VMCTL_AREA_REPOSITORY "repository"
#define VMCTL_AREA_MEMORY "memory" /* The agent's; see memory.h. */
/* VMCTL_SHARE_HELD, beside the areas. The guest can't reach it by this name. */
#define VMCTL_AREA_HELD "held"

/* Inside the jails. */
#define VMCTL_JAIL_SHARE "/" VMCTL_SHARE_FILE
#define VMCTL_JAIL_REQUEST "/request.json"
#define VMCTL_JAIL_JOURNAL "/journal"
#define VMCTL_JAIL_REPLACED VMCTL_JAIL_JOURNAL "/" VMCTL_JOURNAL_REPLACED
#define VMCTL_JAIL_WORK "/work" /* The folders that the guest works on. */
/* The user's own folders. Only in a review do they differ from those. */
#define VMCTL_JAIL_TARGET "/target"
#define VMCTL_JAIL_LATER "/later"   /* The journals of later sessions, by number. */
#define VMCTL_JAIL_PARENT "/parent" /* The journal of the session that is resumed. */
#define VMCTL_JAIL_OUTPUT "/output"
#define VMCTL_JAIL_GIT "/git"           /* The host's git, where that is not in /usr. */
#define VMCTL_JAIL_BORROWED "/borrowed" /* The objects that the project's repository borrows. */
#define VMCTL_JAIL_SCRATCH "/tmp"
#define VMCTL_JAIL_STAND_INS "/stand-ins"
#define VMCTL_SHARE_MOUNT_POINT "/view"
#define VMCTL_SHARE_FIX "/vmctl/virtiofsd-fix.so"
#define VMCTL_SHARE_HANDOVER_FD VMCTL_JAIL_FIRST_FD
#define VMCTL_SHARE_LISTENER_FD (VMCTL_JAIL_FIRST_FD + 1)
#define VMCTL_VIEW_FUSE_FD VMCTL_JAIL_FIRST_FD
#define VMCTL_VIEW_REPORTS_FD (VMCTL_JAIL_FIRST_FD + 1)
#define VMCTL_VIEW_PRESERVER_FD (VMCTL_JAIL_FIRST_FD + 2)
#define VMCTL_VIEW_SOCKET_FD (VMCTL_JAIL_FIRST_FD + 3)
#define VMCTL_VIEW_VACANT "--vacant"
#define VMCTL_VACANCY_NOTICE_FD (VMCTL_JAIL_FIRST_FD + 1)

/* Inside the guest. */
#define VMCTL_GUEST_VIEW "/run/vmctl-share"
