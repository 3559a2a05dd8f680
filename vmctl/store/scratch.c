/* Temporary folders that a killed process doesn't leave for ever. */
#include "store/scratch.h"

#include "base/crypto.h"
#include "base/error.h"
#include "base/fd.h"
#include "base/files.h"
#include "base/lock.h"

#include <sys/stat.h>

#define CLAIMS "scratch"
/* In a claim: the scratch folder itself, or a link to one that is outside the cache. */
#define PLACE "place"
#define OUTSIDE_PREFIX ".vmctl-"
#define NAME_BYTES 6

/* The folder that @claim links to, or NULL. It must be named after the claim, so that a wrong link
 * can't cost a user's files. */
static char *
find_outside (const char *claim)
{
  g_autofree char *link = vmctl_path (claim, PLACE);
  g_autofree char *target = g_file_read_link (link, NULL);
  g_autofree char *name = g_path_get_basename (claim);
  g_autofree char *ending = g_strconcat ("/" OUTSIDE_PREFIX, name, NULL);

  return target != NULL && g_str_has_suffix (target, ending) ? g_steal_pointer (&target) : NULL;
}

static guint
clear_claims (const char *claims, gboolean dry_run, gint64 *freed)
{
  g_auto (GStrv) names = vmctl_list_dir (claims, "");
  guint count = 0;

  for (GStrv name = names; *name != NULL; name++)
    {
      g_autofree char *claim = vmctl_path (claims, *name);
      vmctl_autofd int lock = vmctl_lock_dir (claim, 0, NULL, NULL);

      if (lock < 0)
        continue;

      g_autofree char *outside = find_outside (claim);
      gint64 size = vmctl_tree_usage (claim) + (outside != NULL ? vmctl_tree_usage (outside) : 0);

      /* The claim goes last, so that an interrupted removal is taken up again. */
      if (dry_run
          || ((outside == NULL || vmctl_remove_tree (outside, NULL))
              && vmctl_remove_tree (claim, NULL)))
        {
          *freed += size;
          count++;
        }
    }
  return count;
}

guint
vmctl_scratch_clear (VmctlStore *store, gboolean dry_run, gint64 *freed)
{
  g_autofree char *claims = vmctl_path (store->cache, CLAIMS);
  /* Where 0.1.0 unpacked exports, in folders that are locked in the same way. */
  g_autofree char *exports = vmctl_path (store->cache, "exports");

  return clear_claims (claims, dry_run, freed) + clear_claims (exports, dry_run, freed);
}

/* Notes the folder's path in the claim before the folder exists. */
static char *
choose_outside (const char *claim, const char *parent)
{
  g_autofree char *id = claim != NULL ? g_path_get_basename (claim) : vmctl_random_hex (NAME_BYTES);
  g_autofree char *real = realpath (parent, NULL);
  g_autofree char *name = g_strconcat (OUTSIDE_PREFIX, id, NULL);
  g_autofree char *link = claim != NULL ? vmctl_path (claim, PLACE) : NULL;
  char *path = vmctl_path (real != NULL ? real : parent, name);

  if (link != NULL && symlink (path, link) < 0)
    g_debug ("can't write %s: %s", link, g_strerror (errno));
  return path;
}

VmctlScratch *
vmctl_scratch_new (VmctlStore *store, const char *parent, GError **error)
{
  g_autoptr (VmctlScratch) scratch = g_new0 (VmctlScratch, 1);
  g_autofree char *claims = vmctl_path (store->cache, CLAIMS);
  g_autofree char *name = NULL;
  gint64 freed = 0;

  vmctl_scratch_clear (store, FALSE, &freed);
  /* A full or read-only cache must not stop work elsewhere, such as an export to another disk. */
  scratch->lock = vmctl_lock_new_dir (claims, 0, &name, parent == NULL ? error : NULL);
  if (scratch->lock >= 0)
    scratch->claim = vmctl_path (claims, name);
  else if (parent == NULL)
    return NULL;

  g_autofree char *path =
      parent != NULL ? choose_outside (scratch->claim, parent) : vmctl_path (scratch->claim, PLACE);

  if (mkdir (path, 0700) < 0)
    return vmctl_fail_errno_null (error, "can't write in %s", parent != NULL ? parent : claims);
  scratch->path = g_steal_pointer (&path);
  return g_steal_pointer (&scratch);
}

void
vmctl_scratch_free (VmctlScratch *scratch)
{
  if ((scratch->path == NULL || vmctl_remove_tree (scratch->path, NULL)) && scratch->claim != NULL)
    vmctl_remove_tree (scratch->claim, NULL);
  vmctl_close (&scratch->lock);
  g_free (scratch->path);
  g_free (scratch->claim);
  g_free (scratch);
}
