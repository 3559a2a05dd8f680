/* What a path is at one moment. Functions that fail set errno. */
#pragma once

#include "project/journal/content.h"

#include <sys/stat.h>

/* Stored in the journal as it is. */
typedef struct
{
  guint32 mode; /* With the type; 0 where nothing is. */
  guint32 links;
  guint64 device;
  guint64 inode;
  gint64 size;
  gint64 allocated;
  struct timespec atime;
  struct timespec mtime;
  struct timespec ctime;
  gint64 content;     /* Where the pool keeps the content; 0 if it doesn't. */
  gint64 origin;      /* The entry in which this very file was first seen. It follows renames. */
  VmctlDigest digest; /* Of the content, if that is kept. */
} VmctlState;

/* Opens @path below @root, following no link. */
int vmctl_open_beneath (int root, const char *path, int flags);

/* An O_PATH descriptor of the folder that holds @path, whose last name is then *@name. */
int vmctl_open_parent (int root, const char *path, const char **name);

/* The same, and makes the missing folders with @mode, but never one directly in @root. */
int vmctl_make_parent (int root, const char *path, mode_t mode, const char **name);

/* The names in the folder at @path, in no order. */
GPtrArray *vmctl_list_beneath (int root, const char *path);

VmctlState vmctl_state_of (const struct stat *status);

/* A path that is missing, or lies behind a link, gets mode 0, and is no failure. */
gboolean vmctl_state_read (int root, const char *path, VmctlState *state);

/* Whether @path is relative, and has no empty name, "." or "..". */
gboolean vmctl_path_is_plain (const char *path);

/* Whether nothing can have touched the path in between. A folder's entries are not part of it. */
gboolean vmctl_state_untouched (const VmctlState *a, const VmctlState *b);

gboolean vmctl_state_has_bytes (const VmctlState *state);

gboolean vmctl_time_equal (struct timespec a, struct timespec b);
gint64 vmctl_time_to_microseconds (struct timespec time);

/* Makes anything but a folder as @temporary in @dir, and renames it to @name. */
gboolean vmctl_state_write (const VmctlState *state, const VmctlContent *content, int dir,
                            const char *temporary, const char *name);

/* The content of @path, which is as @state says. */
gboolean vmctl_content_open (int root, const char *path, const VmctlState *state,
                             VmctlContent *content);

/* The same as bytes, with a 0 after them. NULL for anything but a file or a link, and with EFBIG
 * for more than @limit. */
GBytes *vmctl_state_bytes (int root, const char *path, const VmctlState *state, gint64 limit);

/* The target of the link at @path; NULL for anything else. */
char *vmctl_state_target (int root, const char *path, const VmctlState *state);

/* Sets the digest of @state from the file at @path, unless its content is kept, and so has one. */
gboolean vmctl_state_digest (int root, const char *path, VmctlState *state);
