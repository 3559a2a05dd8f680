/* What the view and the journal know of git's files. This needs libgit2, so only jailed helpers
 * link it. */
#pragma once

#include <glib.h>

typedef struct
{
  char *name;  /* As "remote.origin.url". */
  char *value; /* NULL for a key that stands alone. */
} VmctlGitSetting;

/* The settings in the file at @path, without those that it includes. NULL if it can't be parsed. */
GPtrArray *vmctl_git_read_config (const char *path);

/* @settings as a file, without credentials. */
char *vmctl_git_clean_config (GPtrArray *settings);

/* A digest of what the index open as @fd lists, without the times that `git status` refreshes. 0 if
 * it can't be read. */
guint64 vmctl_git_digest_index (int fd);

/* How much of the view's @path names a repository's own folder; 0 if it lies in none. */
gsize vmctl_git_folder_length (const char *path);

/* For a path in such a folder. */
gboolean vmctl_git_is_object (const char *path);
gboolean vmctl_git_is_ref_or_index (const char *path);
