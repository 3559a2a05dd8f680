/* Walks trees, and reports what it finds as records. These use the control channel's fields and
 * frames, since the walk also runs in the static probe, which has no GLib. */
#pragma once

#include "evidence/reader/parts.h"

/* A "problem" that callers treat as NOT_FOUND. */
#define WALK_NO_SUCH_FILE "there is no such file or folder"

/* Before a path to copy: only a regular file will do, and no link may lead to it. */
#define WALK_PLAIN_MARK "="

/* A frame's id. The records before WALK_ENTRY are about the entry that follows them. */
typedef enum
{
  WALK_BEFORE = 1,    /* The old content, or its beginning. Left out if that is the same. */
  WALK_AFTER,         /* The new content, or its beginning. */
  WALK_PATH,          /* The entry's path, if the rest of its new content follows. */
  WALK_MORE,          /* A piece of that rest. */
  WALK_SOURCE,        /* For a file in a __pycache__, all of its source. */
  WALK_UNREAD_SOURCE, /* It has a source, which is too large or no regular file. */
  /* "path", and "content" or "appended" or "problem" where that is so; "same" for context. For each
   * side that has it, behind "before-" or "after-": "mode", "uid", "gid", "size", "mtime",
   * "target", "attributes". "ctime" is the file's, or that of the folder that lost the file. */
  WALK_ENTRY,
  WALK_CHUNK, /* When copying: an offset of eight bytes, and what the last entry holds there. */
  /* The entries from here on are of the "part" with that number; without one, of the VM itself. A
   * container's root comes after a WALK_BEFORE with its clean /etc/passwd. */
  WALK_PART,
  WALK_END, /* With a "problem", the walk failed. */
} WalkRecord;

#define WALK_HEAD 4096u
#define WALK_MAX_TEXT (1u << 20)
#define WALK_MAX_CONTENT (32u << 20)
/* This folder is walked first, since its changes say which files packages brought. */
#define WALK_FIRST "/var/lib/dpkg"
/* A container that has this one, or has it below /usr, begins there instead. */
#define WALK_APK "/lib/apk/db"

/* These files are sent even if they are the same, since changes are judged against them. */
#define WALK_LOCAL_AUTHORITIES "/usr/local/share/ca-certificates/"
#define WALK_CONTEXT                                                                               \
  (WALK_FIRST "/info/*.list"), "/usr/bin/*", "/usr/sbin/*", "/usr/local/bin/*",                    \
      "/usr/local/sbin/*", "/bin/*", "/sbin/*", (WALK_LOCAL_AUTHORITIES "*.crt"),                  \
      "*.dist-info/RECORD"

typedef struct
{
  const char *copy;         /* Send this path of the session's disk, instead of comparing. */
  bool patch;               /* Also send the text of files that are gone. */
  const char *const *whole; /* Patterns for fnmatch(), of files to send whole in any case. */
  VmctlBytes written;
  void (*send) (WalkRecord record, VmctlBytes payload, void *data);
  void *data;
  const Part *parts; /* May be NULL. A copy is from the container that they make up. */
} WalkJob;

void walk_run (const WalkJob *job, Tree *before, Tree *after);
