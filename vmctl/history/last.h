/* Which session "last" means. The choice is a pure function of where the sessions and the user
 * are. */
#pragma once

#include <glib.h>

typedef struct
{
  const char *project;    /* NULL if it shared none. */
  const char *repository; /* The project's, if that lies outside the project; else NULL. */
  gboolean is_unknown;    /* Damage hides its project, which may be any. */
} VmctlSessionPlace;

typedef struct
{
  const char *folder;  /* Where the user is. */
  const char *git_top; /* The top of the checkout that holds @folder, or NULL. */
  gboolean to_change;  /* The command changes files, so another project's session won't do. */
} VmctlUserPlace;

/* The index in @sessions, which is newest first, or -1 if none will do. It is that of a session
 * whose project is unknown, if such a one is newer than the choice. */
int vmctl_last_choose (const VmctlSessionPlace *sessions, guint count, const VmctlUserPlace *user);
