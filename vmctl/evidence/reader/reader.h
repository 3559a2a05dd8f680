/* vmctl-disk: reads a session's disk in a jail. A failure ends it, after a frame that says why. */
#pragma once

#include "evidence/reader/protocol.h"
#include "evidence/reader/walk.h"

#include <json-glib/json-glib.h>

G_NORETURN void reader_fail (ReaderRecord record, const char *format, ...) G_GNUC_PRINTF (2, 3);
/* For this process alone: call it once the engine's own processes have started. */
void reader_limit_memory (void);

/* The engines. Each adds what it has to say in the end to @summary. */
void ext4_engine_run (WalkJob *job, const char *clean, VmctlBuffer *summary);
void guestfs_engine_run (WalkJob *job, const char *clean, VmctlBuffer *summary);
