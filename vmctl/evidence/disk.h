/* Reads a session's disk from outside, through vmctl-disk in a jail. The disk is never mounted on
 * the host, and never written. */
#pragma once

#include "model/reply.h"
#include "redact/mask.h"
#include "store/layer.h"

typedef struct
{
  VmctlStore *store;
  VmctlLayer *image; /* What the session started from. */
  const char *dir;   /* Holds the session's layer. */
  VmctlEngine engine;
  gboolean kvm;                      /* Whether libguestfs may use KVM. */
  gint64 seconds;                    /* How long a diff may take; 0 for the engine's own limit. */
  gboolean plain_only;               /* A copy finds only a regular file, and follows no link. */
  const VmctlContainers *containers; /* Those whose files read as their own paths, or NULL. */
  gboolean sudo;                     /* The session's setting, which decides who their user is. */
} VmctlDisk;

/* Gives @diff its disk's changes, sorted by path, its packages, and a summary without notes.
 * @activity says what vmctl itself wrote and kept, and @mask finds credentials. */
gboolean vmctl_disk_diff (const VmctlDisk *disk, const VmctlActivity *activity, VmctlMask *mask,
                          gboolean patch, VmctlDiff *diff, GCancellable *cancellable,
                          GError **error);

/* Copies the absolute @path, which may have a prefix as in model/reply.h, to "item" in the empty
 * folder @stage. */
gboolean vmctl_disk_copy (const VmctlDisk *disk, const char *path, const char *stage,
                          GCancellable *cancellable, GError **error);
