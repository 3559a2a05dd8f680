/* What a path is at one moment, and the copying and comparing of its content. Functions that fail
 * set errno. */
#pragma once

#include <glib.h>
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
  gint64 content; /* Where the journal keeps it; 0 if it doesn't. */
  gint64 origin;  /* The entry in which this very file was first seen. It follows renames. */
  guint64 staged; /* For a git index, a digest of what it lists; otherwise 0. */
} VmctlState;

/* A range of an open file. A link's content is its target. */
typedef struct
{
  int fd;
  gint64 offset;
  gint64 size;
} VmctlContent;

#define VMCTL_NO_CONTENT ((VmctlContent){ .fd = -1 })

/* Opens @path below @root, following no link. */
int vmctl_open_beneath (int root, const char *path, int flags);

/* An O_PATH descriptor of the folder that holds @path, whose last name is then *@name. */
int vmctl_open_parent (int root, const char *path, const char **name);

/* The names in the folder at @path, in no order. */
GPtrArray *vmctl_list_beneath (int root, const char *path);

VmctlState vmctl_state_of (const struct stat *status);

/* What is missing, or lies behind a link, has mode 0, and is no failure. */
gboolean vmctl_state_read (int root, const char *path, VmctlState *state);

/* Fills in "staged" if @path is a git index. */
void vmctl_state_read_staged (int root, const char *path, VmctlState *state);

/* Whether nothing can have touched the path in between. A folder's entries are not part of it. */
gboolean vmctl_state_untouched (const VmctlState *a, const VmctlState *b);

gboolean vmctl_state_has_bytes (const VmctlState *state);

gboolean vmctl_time_equal (struct timespec a, struct timespec b);

/* Makes anything but a folder as @temporary in @dir, and renames it to @name. */
gboolean vmctl_state_write (const VmctlState *state, const VmctlContent *content, int dir,
                            const char *temporary, const char *name);

/* The content of @path, which is as @state says. */
gboolean vmctl_content_open (int root, const char *path, const VmctlState *state,
                             VmctlContent *content);

void vmctl_content_clear (VmctlContent *content);

/* Makes the empty file @to share the content's blocks, where the file system can. */
gboolean vmctl_content_clone (const VmctlContent *content, int to);

/* Into the empty file @to, keeping holes. */
gboolean vmctl_content_copy (const VmctlContent *content, int to);

/* Its first @limit bytes, with a 0 after them. */
GBytes *vmctl_content_read (const VmctlContent *content, gint64 limit);

/* FALSE too if either can't be read. */
gboolean vmctl_content_equal (const VmctlContent *a, const VmctlContent *b);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (VmctlContent, vmctl_content_clear)
