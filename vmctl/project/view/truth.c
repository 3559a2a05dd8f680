/* Says which of git's files are vetted, and by what. */
#include "project/view/truth.h"

#include "base/files.h"
#include "project/git/checkouts.h"
#include "project/git/files.h"

#include <errno.h>
#include <fnmatch.h>

#define MODULES "modules/"

typedef VmctlRuling (*Vet) (const VmctlSuspect *suspect);

/* To check a cache takes as long as to make it, and the host's git works without. The host's own
 * goes, since it may name what the guest's gc has removed. */
static VmctlRuling
keep_with_guest (const VmctlSuspect *suspect)
{
  return (VmctlRuling){ VMCTL_MENDED, NULL, TRUE };
}

/* The first that matches counts. A "*" matches a "/" too. */
static const struct
{
  const char *pattern;
  Vet vet;
} kinds[] = {
  { "*.lock", NULL },
  { "objects/[0-9a-f][0-9a-f]/[0-9a-f]*", vmctl_truth_vet_object },
  { "index", vmctl_truth_vet_index },
  { "sharedindex.*", vmctl_truth_vet_shared_index },
  { "head", vmctl_truth_vet_ref },
  { "refs/*", vmctl_truth_vet_ref },
  { "packed-refs", vmctl_truth_vet_packed_refs },
  { "reftable/*.ref", vmctl_truth_vet_table },
  { "reftable/*.log", vmctl_truth_vet_table },
  { "reftable/tables.list", vmctl_truth_vet_table_list },
  { "shallow", vmctl_truth_vet_shallow },
  { "objects/pack/*.pack", vmctl_truth_vet_pack },
  { "objects/pack/*.idx", vmctl_truth_vet_pack },
  { "objects/pack/*.rev", keep_with_guest },
  { "objects/pack/*.bitmap", keep_with_guest },
  { "objects/pack/multi-pack-index", keep_with_guest },
  { "objects/pack/multi-pack-index.d/*.midx", keep_with_guest },
  { "objects/pack/multi-pack-index.d/*-chain", keep_with_guest },
  { "objects/info/commit-graph", keep_with_guest },
  { "objects/info/commit-graphs/*.graph", keep_with_guest },
  { "objects/info/commit-graphs/*-chain", keep_with_guest },
};

VmctlTruth *
vmctl_truth_new (void)
{
  VmctlTruth truth = {
    .checkouts = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free),
    .packs =
        g_hash_table_new_full (g_bytes_hash, g_bytes_equal, (GDestroyNotify) g_bytes_unref, NULL),
  };

  return g_memdup2 (&truth, sizeof truth);
}

static Vet
match (const char *inside)
{
  for (gsize i = 0; i < G_N_ELEMENTS (kinds); i++)
    if (fnmatch (kinds[i].pattern, inside, 0) == 0)
      return kinds[i].vet;
  return NULL;
}

/* NULL unless a file at @folded is vetted. Sets *@inside to its path in the repository's folder. */
static Vet
classify (VmctlGuard *guard, const char *folded, const char **inside)
{
  *inside = vmctl_repositories_inside (guard, folded);
  if (*inside == NULL || **inside == '\0')
    return NULL;
  *inside += 1 + vmctl_git_checkout_length (*inside + 1);
  if (!g_str_has_prefix (*inside, MODULES))
    return match (*inside);
  /* A submodule's folder can be filled before it is a repository, and its name may have slashes. */
  for (const char *tail = folded + strlen (folded); tail > *inside + strlen (MODULES); tail--)
    if (tail[-1] == '/' && match (tail) != NULL)
      return match (*inside = tail);
  return NULL;
}

static Vet
find_vet (VmctlGuard *guard, const char *path)
{
  g_autofree char *folded = vmctl_fold_path (path);
  const char *inside = NULL;

  return classify (guard, folded, &inside);
}

gboolean
vmctl_truth_covers (VmctlGuard *guard, const char *path)
{
  return find_vet (guard, path) != NULL;
}

gboolean
vmctl_truth_doubts (VmctlGuard *guard, const char *path, const VmctlIntent *intent)
{
  Vet vet =
      intent->operation != VMCTL_REMOVE && S_ISREG (intent->mode) ? find_vet (guard, path) : NULL;

  /* The index's own time decides which of its entries git trusts. */
  return vet != NULL
         && (!intent->is_vetted
             || (vet == vmctl_truth_vet_index && intent->operation == VMCTL_CHANGE));
}

VmctlRuling
vmctl_truth_vet (VmctlGuard *guard, const char *place, const char *path)
{
  g_autofree char *folded = vmctl_fold_path (path);
  g_autofree char *folder = g_path_get_dirname (path);
  const char *inside = NULL;
  Vet vet = classify (guard, folded, &inside);

  if (vet == NULL)
    return vmctl_truthful_if (TRUE);
  for (const char *slash = inside; (slash = strchr (slash, '/')) != NULL; slash++)
    vmctl_path_go_up (folder);
  return vet (&(VmctlSuspect){ guard, place, path, folder, inside });
}

GBytes *
vmctl_truth_read (VmctlGuard *guard, const char *place)
{
  VmctlState now;

  if (!vmctl_state_read (guard->root, place, &now))
    return NULL;
  errno = now.mode == 0 ? ENOENT : EINVAL;
  return S_ISREG (now.mode) ? vmctl_state_bytes (guard->root, place, &now, VMCTL_MAX_INDEX_SIZE)
                            : NULL;
}

GBytes *
vmctl_truth_read_in (VmctlGuard *guard, const char *folder, const char *name)
{
  g_autofree char *path = vmctl_path (folder, name);

  return vmctl_truth_read (guard, path);
}
