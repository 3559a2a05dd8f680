/* Where a user's definitions, images and sessions are kept. */
#pragma once

#include "base/progress.h"
#include "model/image.h"

/* A running session is stopped when less than this is free for its disk. */
#define VMCTL_SPACE_RESERVE (G_GINT64_CONSTANT (512) << 20)

typedef struct
{
  char *config; /* Definitions and recipes, which people edit. */
  char *data;   /* Images and sessions. One folder, so that disks name each other relatively. */
  char *cache;  /* What is known about the host, and can be found out again. */
  VmctlProgress progress;
} VmctlStore;

/* Under @home, else $VMCTL_HOME, else the XDG folders. Makes nothing yet. */
VmctlStore *vmctl_store_new (const char *home);
void vmctl_store_free (VmctlStore *store);

/* Below, @kind is "agent", "template" or, with nothing to build, "preset" or "profile". */

/* The user's own YAML file, whether or not it exists. */
char *vmctl_store_user_file (VmctlStore *store, const char *kind, const char *name);
/* The user's file, else the built-in one. Fails with NOT_FOUND. */
char *vmctl_store_find_file (VmctlStore *store, const char *kind, const char *name, GError **error);
/* The record that says what @name was built into, whether or not it exists. */
char *vmctl_store_record_path (VmctlStore *store, const char *kind, const char *name);
/* Reads that record, or gives an empty one if nothing is built. */
VmctlBuilt *vmctl_store_load_built (VmctlStore *store, const char *kind, const char *name,
                                    GError **error);
gboolean vmctl_store_save_built (VmctlStore *store, const char *kind, const char *name,
                                 const VmctlBuilt *built, GError **error);
/* Adds copies of the ids of the layers in @built to @ids. */
void vmctl_built_list_layers (const VmctlBuilt *built, GPtrArray *ids);
/* Every name with a file or a record, sorted. */
GStrv vmctl_store_list (VmctlStore *store, const char *kind);
/* Removes the record and the user's file. Fails if there is neither a file nor a record. */
gboolean vmctl_store_remove (VmctlStore *store, const char *kind, const char *name,
                             GCancellable *cancellable, GError **error);

/* The lock file that stands for @name; NULL if its folder can't be made. */
char *vmctl_store_lock_path (VmctlStore *store, const char *kind, const char *name, GError **error);
/* Waits, with a notice, until nobody else builds @name. Gives the lock's descriptor, or -1. */
int vmctl_store_lock_build (VmctlStore *store, const char *kind, const char *name,
                            GCancellable *cancellable, GError **error);

/* Fails unless @bytes are free in the data folder. @purpose completes "not enough space to". */
gboolean vmctl_store_check_space (VmctlStore *store, gint64 bytes, const char *purpose,
                                  GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (VmctlStore, vmctl_store_free)
