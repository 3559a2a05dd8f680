/* Decides what the guest may see and change. */
#include "project/view/guard.h"

#include "base/files.h"
#include "project/layout.h"

#include <errno.h>
#include <fcntl.h>

static GHashTable *
new_table (void)
{
  return g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
}

void
vmctl_guard_anchor (VmctlGuard *guard, const char *path)
{
  g_autofree char *folded = vmctl_fold_path (path);

  do
    g_hash_table_add (guard->anchors, g_strdup (folded));
  while (vmctl_path_go_up (folded));
}

void
vmctl_guard_protect (VmctlGuard *guard, const char *path)
{
  g_hash_table_add (guard->protected, vmctl_fold_path (path));
  vmctl_guard_anchor (guard, path);
}

gboolean
vmctl_guard_add_stand_in (VmctlGuard *guard, const char *path, const char *target)
{
  g_autofree char *place =
      g_strdup_printf (VMCTL_JAIL_STAND_INS "/%u", g_hash_table_size (guard->stand_ins));
  g_autofree char *folded = vmctl_fold_path (path);
  VmctlStandIn stand_in = { 0 };

  vmctl_guard_protect (guard, path);
  if (g_hash_table_contains (guard->stand_ins, folded))
    return TRUE;
  if ((target != NULL ? symlink (target, place) : mkdir (place, 0755)) < 0
      || lstat (place, &stand_in.status) < 0
      || (stand_in.fd = open (place, O_PATH | O_NOFOLLOW | O_CLOEXEC)) < 0)
    return FALSE;
  stand_in.path = g_strdup (path);
  g_hash_table_insert (guard->stand_ins, g_steal_pointer (&folded),
                       g_memdup2 (&stand_in, sizeof stand_in));
  return TRUE;
}

VmctlGuard *
vmctl_guard_new (const VmctlShare *share, VmctlRecorder *recorder, int root)
{
  VmctlGuard guard = { share,        vmctl_rules_new (share),
                       recorder,     root,
                       new_table (), new_table (),
                       new_table (), new_table (),
                       new_table () };

  guard.tracked = vmctl_tracked_new (share, VMCTL_JAIL_WORK);
  guard.hiding = vmctl_hiding_new (share, guard.tracked);
  guard.shown = g_hash_table_new (NULL, NULL);
  for (GStrv point = share->mount_points; *point != NULL; point++)
    {
      g_autofree char *path = vmctl_path (VMCTL_AREA_PROJECT, *point);

      if (!vmctl_guard_add_stand_in (&guard, path, NULL))
        return NULL;
    }
  vmctl_repositories_discover (&guard, VMCTL_AREA_PROJECT);
  return g_memdup2 (&guard, sizeof guard);
}

const VmctlStandIn *
vmctl_guard_stand_in (VmctlGuard *guard, const char *path)
{
  g_autofree char *folded = vmctl_fold_path (path);
  const VmctlStandIn *stand_in = g_hash_table_lookup (guard->stand_ins, folded);
  VmctlState exact;
  VmctlState respelled;

  if (stand_in == NULL || g_str_equal (stand_in->path, path))
    return stand_in;
  /* Another spelling is the same name only if the file system says so. */
  vmctl_state_read (guard->root, stand_in->path, &exact);
  vmctl_state_read (guard->root, path, &respelled);
  return exact.mode != 0 && exact.inode == respelled.inode ? stand_in : NULL;
}

static gboolean
is_writable_area (VmctlGuard *guard, const char *path)
{
  return vmctl_path_within (path, VMCTL_AREA_CONFIGS)
         || (guard->share->mode != VMCTL_SHARE_RO
             && (vmctl_path_within (path, VMCTL_AREA_PROJECT)
                 || vmctl_path_within (path, VMCTL_AREA_REPOSITORY)));
}

int
vmctl_guard_check (VmctlGuard *guard, const char *path, VmctlOperation operation, mode_t mode)
{
  if (!is_writable_area (guard, path))
    return EROFS;
  vmctl_repositories_refresh (guard);

  g_autofree char *folded = vmctl_fold_path (path);
  g_autofree char *above = g_strdup (folded);
  const char *inside = NULL;

  do
    {
      if (g_hash_table_contains (guard->protected, above))
        return EACCES;
      if (inside == NULL && g_hash_table_contains (guard->repositories, above))
        inside = folded + strlen (above);
    }
  while (vmctl_path_go_up (above));
  if (g_hash_table_contains (guard->anchors, folded)
      && (operation == VMCTL_REMOVE || (operation == VMCTL_CREATE && !S_ISDIR (mode))))
    return EACCES;
  if (inside == NULL)
    return 0;
  /* Through a link, the host's git would write wherever the guest chose. */
  if (operation == VMCTL_CREATE && !S_ISREG (mode) && !S_ISDIR (mode))
    return EACCES;
  return *inside == '\0' || vmctl_rules_git_writable (guard->rules, inside + 1) ? 0 : EACCES;
}
