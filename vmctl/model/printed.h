/* Values that only the `vmctl` command writes, or reads from the library's results. */
#pragma once
/* clang-format off */

#include "model/type.h"

/* The result of a command that writes a file. */
VMCTL_STRUCT (VmctlWrittenFile, vmctl_written_file,
  (const char *, path, BYTES, REQUIRED))

/* A line of `vmctl session replay --json`. */
VMCTL_STRUCT (VmctlReplayPiece, vmctl_replay_piece,
  (double, seconds, REAL, REQUIRED)
  (const char *, text, TEXT, REQUIRED))

/* Any entry of a list of sessions, agents, templates or secrets. */
VMCTL_STRUCT (VmctlNamed, vmctl_named,
  (const char *, name, TEXT, OPTIONAL))

/* The beginning of a printed log entry. The log also shows the entries of other releases, which
 * need not be valid VmctlEvents, so each of these is any text or NULL. */
VMCTL_STRUCT (VmctlEntryHead, vmctl_entry_head,
  (const char *, time, TEXT, OPTIONAL)
  (const char *, type, TEXT, OPTIONAL)
  (const char *, source, TEXT, OPTIONAL)
  (const char *, verdict, TEXT, OPTIONAL)
  (const char *, host, TEXT, OPTIONAL))
