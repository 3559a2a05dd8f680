/* Reads a session's disk from outside, through vmctl-disk in a jail. The disk is never mounted on
 * the host, and never written. */
#pragma once

#include "store/layer.h"

typedef struct
{
  VmctlStore *store;
  VmctlLayer *image;   /* What the session started from. */
  const char *dir;     /* Holds the session's layer. */
  JsonObject *setup;   /* As READER_SETUP in reader/protocol.h; may be NULL. */
  const char *engine;  /* "ext4" or "guestfs"; with NULL, the first that can. */
  gboolean kvm;        /* Whether libguestfs may use it. */
  gboolean plain_only; /* A copy finds only a regular file, and follows no link. */
} VmctlDisk;

gboolean vmctl_disk_check_engine (const char *engine, GError **error);

/* Sets "disk", "packages" and "disk_summary" in @result; docs/evidence.md has their keys. */
gboolean vmctl_disk_diff (const VmctlDisk *disk, gboolean patch, JsonObject *result,
                          GCancellable *cancellable, GError **error);

/* Copies the absolute @path to "item" in the empty folder @stage. */
gboolean vmctl_disk_copy (const VmctlDisk *disk, const char *path, const char *stage,
                          GCancellable *cancellable, GError **error);
