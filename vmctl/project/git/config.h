/* Reads and writes git's configuration files. libgit2 reads some of them otherwise than git does,
 * follows their includes, and doesn't tell where a setting stands, so the parser is our own. */
#pragma once

#include <glib.h>

/* The bytes of a file from @start up to @end. */
typedef struct
{
  gsize start;
  gsize end;
} VmctlGitSpan;

typedef struct
{
  char *name;          /* As "remote.origin.url": in lower case, but for the subsection. */
  char *value;         /* NULL for a key that stands alone. */
  char *key;           /* The name's last part, as the file spells it. */
  VmctlGitSpan header; /* Of its section. */
  VmctlGitSpan text;   /* With its indent, its comment and the end of its line. */
  gsize comment;       /* Where that begins; text.end if there is none. */
} VmctlGitSetting;

/* The settings in the file at @path, without those that it includes. NULL if it can't be parsed. */
GPtrArray *vmctl_git_read_config (const char *path);
GPtrArray *vmctl_git_parse_config (GBytes *bytes);

/* @name without its key, as "remote.origin". */
char *vmctl_git_section_of (const char *name);

void vmctl_git_append_header (GString *text, const char *section);

/* Adds no end of line. */
void vmctl_git_append_setting (GString *text, const char *key, const char *value);

/* In cleaning.c. */

/* Sets *@name and *@value to those of @setting without credentials. FALSE if nothing is left. */
gboolean vmctl_git_clean_setting (const VmctlGitSetting *setting, char **name, char **value);

/* @settings as a file, without credentials. */
char *vmctl_git_clean_config (GPtrArray *settings);
