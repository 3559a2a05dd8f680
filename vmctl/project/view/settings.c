/* Gives the merge of git's configuration what only the view knows: which keys are the user's, and
 * where a submodule's checkout lies. */
#include "project/view/view.h"

static gboolean
is_checkout (const char *path, const char *value, gpointer view)
{
  g_autofree char *folder = g_path_get_dirname (path);

  return vmctl_repositories_is_checkout (((VmctlView *) view)->guard, folder, value);
}

VmctlGitOwner
vmctl_view_find_owner (VmctlView *view, const char *path, const VmctlState *now, GBytes *hosts)
{
  const VmctlEntry *entry = vmctl_recorder_left (view->recorder, path, now);
  const VmctlState *found = entry != NULL ? &entry->stored.before : now;
  g_autofree char *folder = g_path_get_dirname (path);
  GBytes *users = entry != NULL && S_ISREG (found->mode)
                      ? vmctl_journal_read_bytes (view->journal, found, VMCTL_MIXED_MAX_SIZE)
                      : NULL;

  if (users == NULL && found->mode != 0 && hosts != NULL)
    users = g_bytes_ref (hosts);
  return (VmctlGitOwner){ users,
                          found->mode == 0 && vmctl_repositories_is_guests (view->guard, folder),
                          is_checkout, view };
}
