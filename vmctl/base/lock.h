/* File locks, which end with their last descriptor and so can never be stale. */
#pragma once

#include "base/progress.h"

#include <gio/gio.h>

#define VMCTL_LOCK_NAME "lock"

typedef enum
{
  VMCTL_LOCK_SHARED = 1 << 0,
  VMCTL_LOCK_WAIT = 1 << 1,
} VmctlLockFlags;

/* The descriptor that holds the lock, or -1. Makes the file, but not its folder. Fails with BUSY,
 * or with NOT_FOUND if the folder is missing or was removed meanwhile. */
int vmctl_lock (const char *path, VmctlLockFlags flags, GCancellable *cancellable, GError **error);

/* Waits for the lock if need be, and meanwhile reports that its holder "is @activity". */
int vmctl_lock_patiently (const char *path, VmctlLockFlags flags, const VmctlProgress *progress,
                          const char *activity, GCancellable *cancellable, GError **error);

/* A folder in use is guarded by the lock file inside it. */
int vmctl_lock_dir (const char *dir, VmctlLockFlags flags, GCancellable *cancellable,
                    GError **error);
/* Whether @dir is locked. Takes no lock itself, so the holder is never delayed. */
gboolean vmctl_lock_dir_is_held (const char *dir);

/* Makes a folder with a random name in @parent, and locks it. */
int vmctl_lock_new_dir (const char *parent, VmctlLockFlags flags, char **name, GError **error);

/* Removes a folder that the caller has locked. @record goes first, so that an interrupted removal
 * leaves nothing that looks whole. */
gboolean vmctl_remove_locked_dir (const char *dir, const char *record, GError **error);
