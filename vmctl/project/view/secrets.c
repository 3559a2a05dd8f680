/* The guard's part that hides files. It adds to project/hiding.h what the guest itself has done. */
#include "base/files.h"
#include "project/layout.h"
#include "project/view/guard.h"

#include <errno.h>
#include <fcntl.h>

#define MAX_REMEMBERED 1000000

/* A file that was at the path before the guest came is the host's, whatever the guest has done to
 * it. */
static gboolean
is_guests_own (const VmctlEntry *entry)
{
  return entry->stored.before.mode == 0
         || entry->stored.before.origin != entry->stored.after.origin;
}

/* A review's copy has a placeholder for each hidden file, so one that git tracks needs no search.
 */
static gboolean
was_searched (VmctlGuard *guard, const char *path, const VmctlState *now)
{
  return guard->share->mode == VMCTL_SHARE_REVIEW && vmctl_path_within (path, VMCTL_AREA_PROJECT)
         && now->size != sizeof VMCTL_HIDING_PLACEHOLDER - 1
         && vmctl_tracked_has (guard->tracked, path);
}

static VmctlSecrecy
decide (VmctlGuard *guard, VmctlSecrecy secrecy, const char *path, const VmctlState *now, int dir,
        const char *name)
{
  /* The guest may have given the file a hard link whose name no rule covers. */
  if (vmctl_recorder_host_changed_link (guard->recorder, now)
      && vmctl_hiding_finds_key (guard->hiding, now, dir, name))
    return VMCTL_HIDDEN_IF_KEY;
  if (secrecy == VMCTL_SHOWN || (secrecy == VMCTL_HIDDEN_IF_KEY && was_searched (guard, path, now)))
    return VMCTL_SHOWN;

  const VmctlEntry *entry = vmctl_recorder_left (guard->recorder, path, now);

  if (entry != NULL && is_guests_own (entry))
    return VMCTL_SHOWN;
  /* The guest can change only a file that it sees, so a key that is there now is its own. So is all
   * of a file that it saw for being git's version. */
  if (entry != NULL && !vmctl_state_untouched (&entry->stored.before, now))
    secrecy &= vmctl_tracked_has (guard->tracked, path) ? 0 : ~(VmctlSecrecy) VMCTL_HIDDEN_IF_KEY;
  return vmctl_hiding_decide (guard->hiding, secrecy, path, now, dir, name);
}

static gpointer
listing_key (const char *path, guint64 inode, guint type)
{
  return GSIZE_TO_POINTER ((guint64) g_str_hash (path) * 0x9e3779b97f4a7c15 + inode * 16 + type);
}

VmctlSecrecy
vmctl_guard_hides (VmctlGuard *guard, const char *path, const VmctlState *now, int dir,
                   const char *name)
{
  VmctlSecrecy secrecy =
      path != NULL ? vmctl_rules_secrecy (guard->rules, path, S_ISDIR (now->mode)) : VMCTL_SHOWN;
  VmctlSecrecy reason = decide (guard, secrecy, path, now, dir, name);

  if (reason != VMCTL_SHOWN && path != NULL)
    g_hash_table_remove (guard->shown, listing_key (path, now->inode, IFTODT (now->mode)));
  return reason;
}

static gboolean
means_nothing_there (int error)
{
  return error == ENOENT || error == ENOTDIR || error == ELOOP || error == ENAMETOOLONG;
}

VmctlSecrecy
vmctl_guard_hides_path (VmctlGuard *guard, const char *path)
{
  struct stat status;

  /* This uses a single system call, since every change comes here. It follows links on the way,
   * which can only refuse a change that would fail anyway. A file that can't be looked at is judged
   * by its name. */
  if (fstatat (guard->root, path, &status, AT_SYMLINK_NOFOLLOW) < 0)
    return means_nothing_there (errno) ? VMCTL_SHOWN
                                       : vmctl_rules_secrecy (guard->rules, path, FALSE);

  VmctlState now = vmctl_state_of (&status);

  return vmctl_guard_hides (guard, path, &now, guard->root, path);
}

static gboolean
is_shown (VmctlGuard *guard, const char *path, int dir, const struct dirent64 *entry)
{
  VmctlSecrecy secrecy = vmctl_rules_secrecy (guard->rules, path, entry->d_type == DT_DIR);
  struct stat status;

  if (secrecy == VMCTL_SHOWN
      || (secrecy == VMCTL_HIDDEN_IF_KEY && vmctl_tracked_has (guard->tracked, path)))
    return TRUE;
  if (fstatat (dir, entry->d_name, &status, AT_SYMLINK_NOFOLLOW) < 0)
    return FALSE;

  VmctlState now = vmctl_state_of (&status);

  return vmctl_guard_hides (guard, path, &now, dir, entry->d_name) == VMCTL_SHOWN;
}

/* A listing gives away only a name, so it may go by an earlier look into a file. Each lookup and
 * each read looks again. */
gboolean
vmctl_guard_lists (VmctlGuard *guard, const char *path, int dir, const struct dirent64 *entry)
{
  gpointer key = listing_key (path, entry->d_ino, entry->d_type);

  if (g_hash_table_contains (guard->shown, key))
    return TRUE;
  if (!is_shown (guard, path, dir, entry))
    return FALSE;
  if (g_hash_table_size (guard->shown) >= MAX_REMEMBERED)
    g_hash_table_remove_all (guard->shown);
  /* What was shown despite its name, as the guest's own file is, gets a new look each time. */
  if (!(vmctl_rules_secrecy (guard->rules, path, entry->d_type == DT_DIR)
        & ~(VmctlSecrecy) VMCTL_HIDDEN_IF_KEY))
    g_hash_table_add (guard->shown, key);
  return TRUE;
}

gboolean
vmctl_guard_hides_untracked (VmctlGuard *guard, const char *path)
{
  g_autoptr (GPtrArray) names = vmctl_list_beneath (guard->root, path);

  if (names == NULL)
    return (!means_nothing_there (errno) && errno != EACCES)
           || (vmctl_guard_hides_path (guard, path) & VMCTL_UNLESS_TRACKED);
  for (guint i = 0; i < names->len; i++)
    {
      g_autofree char *inner = vmctl_path (path, names->pdata[i]);

      if (vmctl_guard_hides_untracked (guard, inner))
        return TRUE;
    }
  return FALSE;
}

/* A file that is hidden by its name alone, such as ".env", may be in an index. */
static gboolean
is_off_limits (const char *path, gpointer guard)
{
  /* A sparse folder stands for whatever its tree lists. */
  g_autofree char *folder =
      g_str_has_suffix (path, "/") ? g_strndup (path, strlen (path) - 1) : NULL;

  if (folder != NULL)
    return vmctl_path_is_plain (folder) && vmctl_guard_hides_untracked (guard, folder);
  return vmctl_path_is_plain (path)
         && (vmctl_guard_hides_path (guard, path) & VMCTL_UNLESS_TRACKED) != 0;
}

gboolean
vmctl_guard_admits (VmctlGuard *guard, const char *file, const char *path)
{
  return vmctl_tracked_admit (guard->tracked, file, path, is_off_limits, guard);
}
