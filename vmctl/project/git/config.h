/* Reads and cleans git's configuration. This needs libgit2, so only jailed helpers link it. */
#pragma once

#include <glib.h>

typedef struct
{
  char *name;  /* As "remote.origin.url". */
  char *value; /* NULL for a key that stands alone. */
} VmctlGitSetting;

/* The settings in the file at @path, without those that it includes. NULL if it can't be parsed. */
GPtrArray *vmctl_git_read_config (const char *path);
GPtrArray *vmctl_git_parse_config (GBytes *bytes);

/* @settings as a file, without credentials. */
char *vmctl_git_clean_config (GPtrArray *settings);
