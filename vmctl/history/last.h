/* Which session "last" means. The choice is a pure function of where the sessions and the user
 * are. */
#pragma once

#include <glib.h>

typedef struct
{
  const char *project;    /* NULL if the session shared no project. */
  const char *repository; /* Set only if the repository lies outside the project. */
  gboolean is_unknown;    /* The session is so damaged that any project may be its own. */
} VmctlSessionPlace;

typedef struct
{
  const char *folder;  /* Where the user is. */
  const char *git_top; /* The top of the checkout that holds @folder, or NULL. */
  gboolean to_change;  /* The command changes files, so another project's session won't do. */
} VmctlUserPlace;

/* The index in @sessions, which is newest first, or -1 if none will do. A session whose project is
 * unknown is chosen if it is newer than the one that would be chosen otherwise. */
int vmctl_last_choose (const VmctlSessionPlace *sessions, guint count, const VmctlUserPlace *user);
