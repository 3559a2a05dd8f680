/* The tables of model/printed.h. */
#include "model/printed.h"

#include "model/table.h"

VMCTL_DEFINE_TYPE (VmctlWrittenFile, vmctl_written_file,
                   FIELD (VmctlWrittenFile, path, BYTES, REQUIRED))

VMCTL_DEFINE_TYPE (VmctlReplayPiece, vmctl_replay_piece,
                   FIELD (VmctlReplayPiece, seconds, REAL, REQUIRED),
                   FIELD (VmctlReplayPiece, text, TEXT, REQUIRED))

VMCTL_DEFINE_TYPE (VmctlNamed, vmctl_named, FIELD (VmctlNamed, name, TEXT, OPTIONAL))

VMCTL_DEFINE_TYPE (VmctlEntryHead, vmctl_entry_head, FIELD (VmctlEntryHead, time, TEXT, OPTIONAL),
                   FIELD (VmctlEntryHead, type, TEXT, OPTIONAL),
                   FIELD (VmctlEntryHead, source, TEXT, OPTIONAL),
                   FIELD (VmctlEntryHead, verdict, TEXT, OPTIONAL),
                   FIELD (VmctlEntryHead, host, TEXT, OPTIONAL))
