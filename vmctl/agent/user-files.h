/* A definition's `user-files`: where on the host the user keeps their own settings for the agent.
 * An entry is PATH [only|without NAME...]; docs/my-settings.md explains it. */
#pragma once

#include <glib.h>

typedef struct
{
  char *source; /* On the host. */
  char *path;   /* In the guest. */
  /* The same two for the folder that a variable has moved, and that variable; or else NULL. */
  char *moved_source;
  char *moved_path;
  char *variable;
  GStrv names; /* The entry's NAMEs, which may be none. */
  gboolean has_only_names;
} VmctlUserFile;

gboolean vmctl_check_user_file (const char *entry, GError **error);

/* A VmctlUserFile for each name of @entries that exists, if only as a link. */
GPtrArray *vmctl_user_files_find (GStrv entries);
