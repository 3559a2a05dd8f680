/* Values that only the `vmctl` command writes, or reads from the library's results. */
#pragma once

#include "model/type.h"

/* The result of a command that writes a file. */
typedef struct
{
  const char *path;
} VmctlWrittenFile;
VMCTL_DECLARE_TYPE (VmctlWrittenFile, vmctl_written_file)

/* A line of `vmctl session replay --json`. */
typedef struct
{
  double seconds;
  const char *text;
} VmctlReplayPiece;
VMCTL_DECLARE_TYPE (VmctlReplayPiece, vmctl_replay_piece)

/* Any entry of a list of sessions, agents, templates or secrets. */
typedef struct
{
  const char *name;
} VmctlNamed;
VMCTL_DECLARE_TYPE (VmctlNamed, vmctl_named)

/* The beginning of a printed log entry. The log also shows the entries of other releases, which
 * need not be valid VmctlEvents, so each of these is any text or NULL. */
typedef struct
{
  const char *time, *type, *source, *verdict, *host;
} VmctlEntryHead;
VMCTL_DECLARE_TYPE (VmctlEntryHead, vmctl_entry_head)
