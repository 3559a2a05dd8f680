/* Why the view refuses something, and what the user is told about that. */
#pragma once
/* clang-format off */

#include "model/type.h"

/* The words are in the log and the record. model/refusal.c has the sentences for each. */
VMCTL_ENUM (VmctlRefusal, vmctl_refusals,
  (VMCTL_REFUSAL_NONE, "")
  (VMCTL_REFUSAL_HIDDEN, "hidden")
  (VMCTL_REFUSAL_READ_ONLY, "read-only")
  (VMCTL_REFUSAL_READ_ONLY_MOUNT, "read-only-mount")
  (VMCTL_REFUSAL_MOUNT_POINT, "mount-point")
  (VMCTL_REFUSAL_MOVES_HIDDEN, "moves-hidden")
  (VMCTL_REFUSAL_LINKS_SECRET, "links-secret")
  (VMCTL_REFUSAL_DEVICE, "device")
  (VMCTL_REFUSAL_LISTS_HIDDEN, "lists-hidden")
  (VMCTL_REFUSAL_GIT_FILE, "git-file")
  (VMCTL_REFUSAL_PACKED_REFS, "packed-refs")
  (VMCTL_REFUSAL_SPARSE_CHECKOUT, "sparse-checkout")
  (VMCTL_REFUSAL_MISLEADS_GIT, "misleads-git")
  (VMCTL_REFUSAL_DATABASE_BUSY, "database-busy")
  (VMCTL_REFUSAL_MOVED_BY_HOST, "moved-by-host")
  (VMCTL_REFUSAL_TEMPORARY, "temporary")
  (VMCTL_REFUSAL_UNSAVED, "unsaved")
  (VMCTL_REFUSAL_QUOTA, "quota")
  (VMCTL_REFUSAL_NOT_A_NOTE, "not-a-note")
  (VMCTL_REFUSAL_MEMORY_FULL, "memory-full"))
#define VMCTL_N_REFUSALS (G_N_ELEMENTS (vmctl_refusals) - 1)

/* All that a session was refused for one reason. */
VMCTL_STRUCT (VmctlRefused, vmctl_refused,
  (VmctlRefusal, reason, ENUM (vmctl_refusals), REQUIRED)
  (GStrv, paths, STRV, REQUIRED) /* The first few. */
  (guint, count, INT, REQUIRED)) /* Of all paths. */

/* Neither has a capital or a full stop, and both can be translated. */
typedef struct
{
  const char *why; /* What was refused, and why. A colon and the paths may follow. */
  const char *way_out; /* "{}" stands for the first path. */
} VmctlRefusalWords;

VmctlRefusalWords vmctl_refusal_words (VmctlRefusal reason);

/* One line with @words and the first paths of @refused, which may not be printable. */
char *vmctl_refused_describe (const VmctlRefused *refused, VmctlRefusalWords words);
