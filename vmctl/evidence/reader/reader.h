/* What the engines of vmctl-disk share. */
#pragma once

#include "evidence/reader/protocol.h"
#include "evidence/reader/walk.h"

/* Reports the problem, and ends the program. */
G_NORETURN void reader_fail (VmctlReaderKind kind, const char *format, ...) G_GNUC_PRINTF (2, 3);
/* The limit is meant for this process alone, so call this once the engine has started its own. */
void reader_limit_memory (void);

/* Gives the number of written blocks that no file owns, unless the job is a copy. */
VmctlMaybe ext4_engine_run (const WalkJob *job, const char *clean);
void guestfs_engine_run (const WalkJob *job, const char *clean);
