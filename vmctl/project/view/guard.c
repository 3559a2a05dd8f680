/* Decides what the guest may see and change. */
#include "project/view/guard.h"

#include "base/files.h"
#include "project/layout.h"
#include "project/memory.h"
#include "project/view/view.h"

#include <errno.h>
#include <fcntl.h>

#define NONCE_DIGITS 16

static GHashTable *
new_table (void)
{
  return g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
}

static gboolean
add_stand_in (VmctlGuard *guard, const char *path)
{
  g_autofree char *place =
      g_strdup_printf (VMCTL_JAIL_STAND_INS "/%u", g_hash_table_size (guard->stand_ins));
  g_autofree char *folded = vmctl_fold_path (path);
  g_autofree char *above = g_strdup (folded);
  VmctlStandIn stand_in = { 0 };

  while (vmctl_path_go_up (above))
    g_hash_table_add (guard->anchors, g_strdup (above));
  if (g_hash_table_contains (guard->stand_ins, folded))
    return TRUE;
  if (mkdir (place, 0755) < 0 || lstat (place, &stand_in.status) < 0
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
  VmctlGuard guard = {
    .share = share,
    .rules = vmctl_rules_new (share),
    .recorder = recorder,
    .root = root,
    .holding = vmctl_holding_new (share),
    .stand_ins = new_table (),
    .anchors = new_table (),
    .repositories = new_table (),
    .obeyed = new_table (),
    .configs = new_table (),
    .on_the_way = new_table (),
    .aliases = new_table (),
    .checkouts = new_table (),
    .truth = vmctl_truth_new (),
  };

  guard.tracked = vmctl_tracked_new (share, VMCTL_JAIL_WORK);
  guard.hiding = vmctl_hiding_new (share, guard.tracked);
  guard.shown = g_hash_table_new (NULL, NULL);
  for (GStrv point = share->mount_points; *point != NULL; point++)
    {
      g_autofree char *path = vmctl_path (VMCTL_AREA_PROJECT, *point);

      if (!add_stand_in (&guard, path))
        return NULL;
    }
  vmctl_repositories_discover (&guard, VMCTL_AREA_PROJECT);
  return g_memdup2 (&guard, sizeof guard);
}

const VmctlStandIn *
vmctl_guard_stand_in (VmctlGuard *guard, const char *path)
{
  if (g_hash_table_size (guard->stand_ins) == 0)
    return NULL;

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

/* To undo a change to packed-refs could rewind another task. It can't be held either: git would go
 * on to remove the loose refs that it takes for packed. */
static gboolean
is_kept_packed_refs (VmctlGuard *guard, const char *folded)
{
  return guard->share->keeps_packed_refs
         && (g_str_equal (folded, VMCTL_AREA_REPOSITORY "/packed-refs")
             || g_str_equal (folded, VMCTL_AREA_REPOSITORY "/packed-refs.new"));
}

/* An apply writes a held file under such a name first. It may be another session's, and this guest
 * could otherwise put its own content there just before the file gets its real name. */
static gboolean
is_temporary (const char *folded)
{
  static const char prefix[] = "/.vmctl-";
  const char *name = strrchr (folded, '/');

  return name != NULL && g_str_has_prefix (name, prefix)
         && strlen (name + strlen (prefix)) == NONCE_DIGITS
         && strspn (name + strlen (prefix), "0123456789abcdef") == NONCE_DIGITS;
}

VmctlRefusal
vmctl_guard_check (VmctlGuard *guard, const char *path, VmctlOperation operation, mode_t mode)
{
  if (!vmctl_path_within (path, VMCTL_AREA_PROJECT)
      && !vmctl_path_within (path, VMCTL_AREA_REPOSITORY) && !vmctl_is_in_memory (path))
    return VMCTL_REFUSAL_READ_ONLY_MOUNT;
  if (guard->share->mode == VMCTL_SHARE_RO)
    return VMCTL_REFUSAL_READ_ONLY;
  if (strchr (path, '/') == NULL && operation != VMCTL_CHANGE)
    return VMCTL_REFUSAL_MOUNT_POINT;
  if (operation == VMCTL_CREATE && vmctl_is_in_memory (path) && !vmctl_notes_admit (path, mode))
    return VMCTL_REFUSAL_NOT_A_NOTE;
  if (!guard->is_surveyed)
    vmctl_guard_survey (guard);
  guard->is_surveyed = TRUE;
  vmctl_repositories_refresh (guard);

  g_autofree char *folded = vmctl_fold_path (path);

  if (is_temporary (folded))
    return VMCTL_REFUSAL_TEMPORARY;
  if (is_kept_packed_refs (guard, folded))
    return VMCTL_REFUSAL_PACKED_REFS;
  if (g_hash_table_contains (guard->anchors, folded)
      && (operation == VMCTL_REMOVE || (operation == VMCTL_CREATE && !S_ISDIR (mode))))
    return VMCTL_REFUSAL_MOUNT_POINT;
  do
    if (g_hash_table_contains (guard->stand_ins, folded))
      return VMCTL_REFUSAL_MOUNT_POINT;
  while (vmctl_path_go_up (folded));
  return VMCTL_REFUSAL_NONE;
}
