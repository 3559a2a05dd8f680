/* Tells a new session which contents of its branches are an earlier guest's. */
#include "project/earlier.h"

#include "base/files.h"
#include "project/areas.h"
#include "project/held-notes.h"
#include "project/layout.h"
#include "project/manifest.h"
#include "store/checked.h"

/* Most sessions have no such file, and a start looks at them all. */
static gpointer
load (const VmctlType *type, const char *dir, const char *name)
{
  g_autofree char *path = vmctl_path (dir, VMCTL_SHARE_JOURNAL, name);

  return access (path, F_OK) == 0 ? vmctl_value_load_checked (type, path, NULL) : NULL;
}

static gboolean
is_shared (const VmctlShare *share, const char *repository)
{
  g_autofree char *path = vmctl_share_to_view (share, repository);

  return path != NULL;
}

static gboolean
was_applied (const VmctlHeldNotes *notes, const VmctlCarried *carried)
{
  VMCTL_FOREACH (const VmctlHeldNote, note, notes->notes)
    if (carried->is_held_version && note->fate == VMCTL_HELD_APPLIED
        && g_str_has_prefix (carried->path, VMCTL_AREA_PROJECT "/")
        && g_str_equal (note->path, strchr (carried->path, '/') + 1))
      return TRUE;
  return FALSE;
}

static void
add_carried (VmctlShare *share, const char *dir)
{
  g_autoptr (VmctlCarriedList) list = load (&vmctl_carried_list_type, dir, VMCTL_JOURNAL_CARRIED);

  if (list == NULL)
    return;

  g_autoptr (VmctlHeldNotes) notes = vmctl_held_load (dir);

  VMCTL_FOREACH (const VmctlCarried, carried, list->files)
    if (is_shared (share, carried->repository) && !was_applied (notes, carried))
      g_ptr_array_add (share->carried, vmctl_carried_copy (carried));
}

void
vmctl_share_mind_earlier_commits (VmctlShare *share, const char *dir)
{
  g_autoptr (VmctlGitNotes) notes = !vmctl_manifest_is_sealed (dir)
                                        ? load (&vmctl_git_notes_type, dir, VMCTL_JOURNAL_GIT_NOTES)
                                        : NULL;

  add_carried (share, dir);
  for (guint i = 0; notes != NULL && i < notes->branches->len; i++)
    if (is_shared (share, ((VmctlBranchTips *) notes->branches->pdata[i])->repository))
      g_ptr_array_add (share->others_tips, vmctl_branch_tips_copy (notes->branches->pdata[i]));
}
