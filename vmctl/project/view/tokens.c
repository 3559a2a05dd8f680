/* Tells what becomes of the user's tokens when the guest changes a file that holds some. */
#include "project/mixed/tokens.h"

#include "project/mixed/token-file.h"
#include "project/view/view.h"

gboolean
vmctl_view_has_only_own_tokens (VmctlView *view, const char *path, const VmctlState *hosts)
{
  const VmctlEntry *entry = vmctl_recorder_left (view->recorder, path, hosts);

  if (entry == NULL || !S_ISREG (entry->stored.before.mode))
    return entry != NULL;

  g_autoptr (GBytes) users =
      vmctl_journal_read_bytes (view->journal, &entry->stored.before, VMCTL_MIXED_MAX_SIZE);

  return users != NULL && !vmctl_tokens_any (users);
}

gboolean
vmctl_view_steers_token (VmctlView *view, const char *path, const VmctlState *hosts,
                         const VmctlState *found, const VmctlState *own)
{
  g_autofree char *folded = vmctl_fold_path (path);
  g_autofree char *place = vmctl_shadow_place (path);
  g_autoptr (GBytes) whole = vmctl_view_read_mixed (view, path, hosts);

  if (!vmctl_tokens_any (whole) || vmctl_rules_is_unheld (view->guard->rules, folded)
      || vmctl_view_has_only_own_tokens (view, path, hosts))
    return FALSE;
  /* A removal is also half of how git and other tools replace a file. */
  if (own->mode == 0)
    return TRUE;

  g_autoptr (GBytes) after = vmctl_view_read_mixed (view, place, own);
  g_autoptr (GBytes) before =
      found->mode != 0 ? vmctl_journal_read_bytes (view->journal, found, VMCTL_MIXED_MAX_SIZE)
                       : NULL;

  return vmctl_token_file_is_steered (
      &(VmctlMixedChange){ view->share, path, whole, before, after });
}
