/* Gives a resume's guest the held changes that journal/inherit.c has put into the journal. */
#include "base/files.h"
#include "project/view/view.h"

/* The guest has not looked up these folders yet, and what is held depends on the repositories among
 * them. */
static void
discover_above (VmctlGuard *guard, const char *path)
{
  for (const char *end = strchr (path, '/'); end != NULL; end = strchr (end + 1, '/'))
    {
      g_autofree char *folder = g_strndup (path, (gsize) (end - path));

      vmctl_repositories_discover (guard, folder);
    }
}

static gboolean
cast_shadow (VmctlView *view, VmctlEntry *entry)
{
  const char *path = vmctl_shadow_path (entry->path);
  g_auto (VmctlContent) content = VMCTL_NO_CONTENT;
  VmctlShadow *shadow = vmctl_journal_read (view->journal, &entry->stored.after, &content)
                            ? vmctl_shadows_put (view->shadows, path, &entry->stored.before,
                                                 &entry->stored.after, &content)
                            : NULL;

  if (shadow == NULL)
    return FALSE;
  shadow->is_changed = TRUE;
  shadow->was_reported = entry->stored.turn != VMCTL_JOURNAL_ASTRAY
                         && !S_ISDIR (entry->stored.before.mode | entry->stored.after.mode);
  if (shadow->was_reported)
    vmctl_view_report (view, VMCTL_VIEW_HELD, path);
  discover_above (view->guard, path);
  return vmctl_recorder_adopt (view->recorder, entry);
}

gboolean
vmctl_view_inherit (VmctlView *view)
{
  g_autoptr (GPtrArray) entries = vmctl_journal_list (view->journal);

  /* Deepest first: a shadow gets folders made above it, which the guest may have removed. */
  for (guint i = entries->len; i-- > 0;)
    if (!cast_shadow (view, entries->pdata[i]))
      return FALSE;
  /* An apply may come before the guest's first change. */
  if (entries->len > 0)
    {
      vmctl_guard_survey (view->guard);
      view->guard->is_surveyed = TRUE;
    }
  return TRUE;
}
