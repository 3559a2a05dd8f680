/* What the parts of vmctl-disk share. */
#pragma once

#include "evidence/reader/protocol.h"
#include "evidence/reader/walk.h"
#include "redact/mask.h"

#include <sys/stat.h>

/* QEMU's name for a qcow2 file alone. A hostile QEMU could have written the file's header, so the
 * backing file that the header names is ignored. */
#define WITHOUT_BACKING(path)                                                                      \
  "json:{\"driver\":\"qcow2\",\"backing\":null,\"file\":{\"driver\":\"file\",\"locking\":\"off\"," \
  "\"filename\":\"" path "\"}}"

/* Sets a bit in @written for each cluster that the qcow2 file at @path holds itself. */
void qcow2_mark_written (GByteArray *written, const char *path);

/* Reports the problem, and ends the program. */
G_NORETURN void reader_fail (VmctlReaderKind kind, const char *format, ...) G_GNUC_PRINTF (2, 3);
/* The limit is meant for this process alone, so call this once the engine has started its own. */
void reader_limit_memory (void);

/* Gives the number of written blocks that no file owns, unless the job is a copy. */
VmctlMaybe ext4_engine_run (WalkJob job, const char *clean);
void guestfs_engine_run (const WalkJob *job, const char *clean);

/* Turns a walk's records into changes and packages, which go to @send. */
typedef struct Describer Describer;
typedef void (*DescribeFunc) (const VmctlReaderReport *report);

/* @setup must outlive the describer. */
Describer *describer_new (const VmctlReaderSetup *setup, gboolean patch, DescribeFunc send,
                          GError **error);
void describer_free (Describer *describer);
/* Patterns for the files whose whole content the describer needs. */
const char *const *describer_get_whole (Describer *describer);
/* @data is the describer. */
void describer_take (WalkRecord record, VmctlBytes payload, void *data);
