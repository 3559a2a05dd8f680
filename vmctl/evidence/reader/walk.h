/* Walks trees, and reports what it finds as records. These use the control channel's fields and
 * frames, since the walk also runs in the static probe, which has no GLib. */
#pragma once

#include "evidence/reader/tree.h"

/* A "problem" that callers treat as NOT_FOUND. */
#define WALK_NO_SUCH_FILE "there is no such file or folder"

/* Before a path to copy: only a regular file will do, and no link may lead to it. */
#define WALK_PLAIN_MARK "="

/* A frame's id. */
typedef enum
{
  WALK_BEFORE = 1, /* The old content of the entry that follows, or its beginning. */
  WALK_AFTER,
  /* "path", and "content" or "appended" or "problem" where that is so. For each side that has it,
   * behind "before-" or "after-": "mode", "uid", "gid", "size", "mtime", "target", "attributes". */
  WALK_ENTRY,
  WALK_CHUNK, /* When copying: an offset of eight bytes, and what the last entry holds there. */
  WALK_END,   /* With a "problem", the walk failed. */
} WalkRecord;

#define WALK_MAX_CONTENT (32u << 20)
/* This folder is walked first, since its changes say which files packages brought. */
#define WALK_FIRST "/var/lib/dpkg"

typedef struct
{
  const char *copy;         /* Send this path of the session's disk, instead of comparing. */
  bool patch;               /* Send small text files whole. */
  const char *const *whole; /* Patterns for fnmatch(), of files to send whole in any case. */
  VmctlBytes written;
  void (*send) (WalkRecord record, VmctlBytes payload, void *data);
  void *data;
} WalkJob;

void walk_run (const WalkJob *job, Tree *before, Tree *after);
