/* One entry of a walk, as the parts of vmctl-disk that judge it see it. */
#pragma once

#include "evidence/reader/reader.h"
#include "redact/mask.h"

#include <sys/stat.h>

typedef struct
{
  gboolean exists;
  guint32 mode;
  gint64 uid;
  gint64 gid;
  gint64 size;
  const char *target;     /* Empty unless it is a link. */
  const char *attributes; /* Lines of NAME=HEX. */
  GString *head;          /* What came of its content, or NULL. */
  GString *content;       /* The same, if that is all of it. */
} Side;

typedef struct
{
  const char *path;
  Side before;
  Side after;
} Entry;

/* Turns a walk's records into changes and packages, which go to @send. */
typedef struct Describer Describer;
typedef void (*DescribeFunc) (ReaderRecord record, const VmctlBuffer *fields);

/* @setup is as in READER_SETUP. */
Describer *describer_new (JsonObject *setup, gboolean patch, DescribeFunc send);
void describer_free (Describer *describer);
/* The files that it must be given whole. */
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

/* Adds a "trait" for each word of share/risks/disk.yaml that the entry alone shows. */
void traits_add (VmctlBuffer *fields, VmctlMask *mask, const Entry *entry);
gboolean traits_is_privileged (const Side *side);
/* Whether vmctl's own set-up is all that happened to it. */
gboolean traits_is_setup (JsonArray *setup, const Entry *entry);

#define TRAITS_FILES "/etc/passwd", "/etc/shadow", "/etc/group", "/etc/gshadow"
