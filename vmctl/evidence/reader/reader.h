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

/* One entry of a walk has two sides: the file on the clean disk, and on the session's. */
typedef struct
{
  gboolean exists;
  guint32 mode;
  gint64 uid;
  gint64 gid;
  gint64 size;
  const char *target;     /* Empty unless the file is a link. */
  const char *attributes; /* Lines of NAME=HEX. */
  GString *head;          /* As much of the content as the walk sent, or NULL. */
  GString *content;       /* The head, if that is the whole content; else NULL. */
} Side;

typedef struct
{
  const char *path;
  Side before;
  Side after;
} Entry;

static inline void
free_string (gpointer string)
{
  g_string_free (string, TRUE);
}

/* Turns a walk's records into changes and packages, which go to @send. */
typedef struct Describer Describer;
typedef void (*DescribeFunc) (const VmctlReaderReport *report);

/* @setup must outlive the describer. */
Describer *describer_new (const VmctlReaderSetup *setup, gboolean patch, DescribeFunc send);
void describer_free (Describer *describer);
/* Patterns for the files whose whole content the describer needs. */
const char *const *describer_get_whole (Describer *describer);
/* @data is the describer. */
void describer_take (WalkRecord record, VmctlBytes payload, void *data);

/* What the guest's package managers say that they did. Root can forge all of it. */
typedef struct Packages Packages;

#define NPM_GLOBAL "/usr/local/lib/node_modules/"
#define PACKAGES_FILES                                                                             \
  WALK_FIRST "/status", WALK_FIRST "/info/*.list", WALK_FIRST "/info/*.md5sums",                   \
      NPM_GLOBAL "*/package.json", NPM_GLOBAL "@*/*/package.json"

Packages *packages_new (void);
void packages_free (Packages *packages);
void packages_note (Packages *packages, const Entry *entry);
/* Whether a Debian package that was installed, changed or removed accounts for the entry. */
gboolean packages_explain (Packages *packages, const Entry *entry);
void packages_send (Packages *packages, DescribeFunc send);

/* Adds @word if it @holds, and gives @holds. */
gboolean add_if (GStrvBuilder *words, const char *word, gboolean holds);
/* Adds each trait of share/risks/disk.yaml that the entry alone shows. */
void traits_add (GStrvBuilder *found, VmctlMask *mask, const Entry *entry);
gboolean traits_is_privileged (const Side *side);
/* Whether @writes, which are VmctlOwnWrites, account for all that happened to the entry. */
gboolean traits_is_setup (const GPtrArray *writes, const Entry *entry);

#define TRAITS_FILES "/etc/passwd", "/etc/shadow", "/etc/group", "/etc/gshadow"
