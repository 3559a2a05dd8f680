/* The guard's part that keeps the host's git truthful. Git believes its index, its packed refs and
 * its objects, so the guest could have it overlook a change, or show a false history. Those files
 * can't be held, since they are the guest's ordinary work. Each is vetted instead, when it is
 * whole: as it is renamed or linked into place, or as its shadow is closed. */
#pragma once

#include "project/git/index.h"
#include "project/view/backdating.h"
#include "project/view/guard.h"

typedef enum
{
  VMCTL_TRUTHFUL,   /* The host gets the file as it is. */
  VMCTL_MISLEADING, /* The host must not get it. */
  VMCTL_MENDED,     /* The host gets other bytes, or no file. */
  VMCTL_NO_NEWS,    /* The host's file says all of it that is true. */
} VmctlTruthKind;

typedef struct
{
  VmctlTruthKind finding;
  GBytes *mended;
  /* The guest goes on seeing what it wrote: as a substitute or, if that is misleading, held. */
  gboolean keeps_own;
} VmctlRuling;

static inline void
vmctl_verdict_clear (VmctlRuling *verdict)
{
  g_clear_pointer (&verdict->mended, g_bytes_unref);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (VmctlRuling, vmctl_verdict_clear)

VmctlTruth *vmctl_truth_new (void);

/* Whether a regular file at @path must be vetted. */
gboolean vmctl_truth_covers (VmctlGuard *guard, const char *path);

/* Whether the change must go to a shadow, to be vetted there. No --unhold covers that. */
gboolean vmctl_truth_doubts (VmctlGuard *guard, const char *path, const VmctlIntent *intent);

/* For the guest's regular file at @place, which is to be at @path. */
VmctlRuling vmctl_truth_vet (VmctlGuard *guard, const char *place, const char *path);

/* Whether the change at @path, which leaves @own there, is only git's packing of a replace ref. */
gboolean vmctl_truth_is_packing (VmctlGuard *guard, const char *path, const VmctlState *own);

/* In true-index.c. */

/* Whether the guest's configuration at @place would, at @path, make a checkout of the user's
 * sparse. The host's git would show all that such a checkout leaves out as deleted. */
gboolean vmctl_truth_starts_sparse (VmctlGuard *guard, const char *place, const char *path);

/* Call for each checkout, with its repository's own @folder. */
void vmctl_truth_add_checkout (VmctlGuard *guard, const char *folder, const char *top);

/* Whether the user has told their git to overlook changes to the file at @path. */
gboolean vmctl_truth_is_overlooked (VmctlGuard *guard, const char *path);

/* Whether @path lies in a submodule that has lost its ".git", so that git looks at no file there.
 */
gboolean vmctl_truth_is_unpopulated (VmctlGuard *guard, const char *path);

/* Call when the guest has got a substitute at @path. */
void vmctl_truth_note_substitute (VmctlGuard *guard, const char *path);

/* Whether the host has only refreshed the index at @path since then, as `git status` does. */
gboolean vmctl_truth_is_refreshed (VmctlGuard *guard, const char *path);

struct VmctlTruth
{
  VmctlBackdating backdating;
  /* The rest is for truth.c and the true-*.c files alone, as is all below. */
  GHashTable *checkouts; /* From the top of each to its repository's own folder. */
  GHashTable *indexes;   /* What was last read of the host's, by the repository's own folder. */
  gsize index_bytes;
  GHashTable *packs; /* The digests of each pack and its index that were found to agree. */
};

/* One file that is vetted. */
typedef struct
{
  VmctlGuard *guard;
  const char *place;
  const char *path;
  const char *folder; /* The repository's own. */
  const char *inside; /* The rest of the path, folded. */
} VmctlSuspect;

/* The bytes of the regular file at @place, or NULL. errno is then ENOENT if there is none. */
GBytes *vmctl_truth_read (VmctlGuard *guard, const char *place);
GBytes *vmctl_truth_read_in (VmctlGuard *guard, const char *folder, const char *name);

VmctlRuling vmctl_truth_vet_index (const VmctlSuspect *suspect);
VmctlRuling vmctl_truth_vet_shared_index (const VmctlSuspect *suspect);

/* In true-history.c. */
VmctlRuling vmctl_truth_vet_ref (const VmctlSuspect *suspect);
VmctlRuling vmctl_truth_vet_packed_refs (const VmctlSuspect *suspect);
VmctlRuling vmctl_truth_vet_table (const VmctlSuspect *suspect);
VmctlRuling vmctl_truth_vet_table_list (const VmctlSuspect *suspect);
VmctlRuling vmctl_truth_vet_shallow (const VmctlSuspect *suspect);

/* In true-objects.c. */
VmctlRuling vmctl_truth_vet_object (const VmctlSuspect *suspect);
VmctlRuling vmctl_truth_vet_pack (const VmctlSuspect *suspect);

static inline VmctlRuling
vmctl_truthful_if (gboolean condition)
{
  return (VmctlRuling){ condition ? VMCTL_TRUTHFUL : VMCTL_MISLEADING };
}
