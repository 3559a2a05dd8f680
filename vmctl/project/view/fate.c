/* The guard's part that says which changes are held, by their paths. passing.c then looks at their
 * content. */
#include "base/fd.h"
#include "base/files.h"
#include "project/git/files.h"
#include "project/layout.h"
#include "project/links.h"
#include "project/view/truth.h"

#include <fcntl.h>

static gboolean
is_in_repository (const char *path, gpointer guard)
{
  g_autofree char *folded = vmctl_fold_path (path);

  return vmctl_git_is_named_so (folded) || vmctl_repositories_inside (guard, folded) != NULL;
}

/* The rules for the path itself, and for each path that leads to it through a link of the user's.
 */
static VmctlHold
apply_rules (VmctlGuard *guard, const char *folded, GStrv link_traits)
{
  VmctlHold hold = vmctl_holding_decide (guard->holding, folded, link_traits);
  g_autofree char *above = g_hash_table_size (guard->aliases) > 0 ? g_strdup (folded) : NULL;

  for (gboolean more = above != NULL; more && hold == VMCTL_HOLD_NONE;
       more = vmctl_path_go_up (above))
    for (const GSList *link = g_hash_table_lookup (guard->aliases, above);
         link != NULL && hold == VMCTL_HOLD_NONE; link = link->next)
      {
        g_autofree char *alias = g_strconcat (link->data, folded + strlen (above), NULL);

        if (vmctl_holding_decide (guard->holding, alias, link_traits) != VMCTL_HOLD_NONE
            && !vmctl_rules_is_unheld (guard->rules, alias))
          hold = VMCTL_HOLD_LINKED;
      }
  return hold;
}

/* A link on the way to something held decides where the host ends up. */
static VmctlHold
hold_on_the_way (VmctlGuard *guard, const char *path, const char *folded, mode_t mode)
{
  VmctlHold hold = (VmctlHold) GPOINTER_TO_INT (g_hash_table_lookup (guard->on_the_way, folded));
  VmctlState hosts;

  return hold == VMCTL_HOLD_NONE || S_ISLNK (mode) || !vmctl_state_read (guard->root, path, &hosts)
                 || S_ISLNK (hosts.mode)
             ? hold
             : VMCTL_HOLD_NONE;
}

VmctlHold
vmctl_guard_hold (VmctlGuard *guard, const char *path, const VmctlIntent *intent)
{
  g_autofree char *folded = vmctl_fold_path (path);
  VmctlHold for_git = vmctl_repositories_hold (guard, path, folded, intent);
  VmctlHold on_the_way = hold_on_the_way (guard, path, folded, intent->mode);

  if (for_git != VMCTL_HOLD_NONE && for_git != VMCTL_HOLD_GIT_STATE)
    return for_git;
  if (on_the_way == VMCTL_HOLD_GIT)
    return on_the_way;
  if (vmctl_rules_is_unheld (guard->rules, folded))
    return VMCTL_HOLD_NONE;
  if (vmctl_rules_is_held (guard->rules, folded))
    return VMCTL_HOLD_REQUEST;
  if (for_git != VMCTL_HOLD_NONE || S_ISDIR (intent->mode))
    return for_git != VMCTL_HOLD_NONE ? for_git : on_the_way;
  if (intent->operation != VMCTL_REMOVE && vmctl_truth_is_unpopulated (guard, path))
    return VMCTL_HOLD_GIT;

  /* Where a link leads matters only as it is made. */
  g_auto (GStrv) traits = S_ISLNK (intent->mode) && intent->operation == VMCTL_CREATE
                              ? vmctl_link_traits (guard->share, guard->rules, path, intent->target,
                                                   is_in_repository, guard)
                              : NULL;
  VmctlHold hold = apply_rules (guard, folded, traits);

  return hold != VMCTL_HOLD_NONE ? hold : on_the_way;
}

const VmctlMixedFormat *
vmctl_guard_format (VmctlGuard *guard, const char *path)
{
  return vmctl_mixed_format (guard->rules, path,
                             vmctl_repositories_is_config (guard, path) ? VMCTL_HOLD_GIT_CONFIG
                                                                        : VMCTL_HOLD_NONE);
}

/* Tools that follow the host's link at @path may obey what it leads to. */
static void
notice_link (VmctlGuard *guard, const char *path)
{
  char *as_link[] = { (char *) "link", NULL };
  g_autofree char *folded = vmctl_fold_path (path);

  if (apply_rules (guard, folded, as_link) == VMCTL_HOLD_NONE)
    return;

  g_autofree char *folder = g_path_get_dirname (path);
  g_autofree char *target =
      vmctl_guard_resolve (guard, folder, path + strlen (folder) + 1, VMCTL_HOLD_LINKED);
  char *key = target != NULL ? vmctl_fold_path (target) : NULL;
  GSList *links = key != NULL ? g_hash_table_lookup (guard->aliases, key) : NULL;

  if (key != NULL && g_slist_find_custom (links, folded, (GCompareFunc) strcmp) == NULL)
    links = g_slist_prepend (links, g_steal_pointer (&folded));
  if (key != NULL)
    g_hash_table_insert (guard->aliases, key, links);
}

void
vmctl_guard_notice (VmctlGuard *guard, const char *path, mode_t mode)
{
  if (S_ISDIR (mode))
    vmctl_repositories_discover (guard, path);
  else if (S_ISLNK (mode))
    notice_link (guard, path);
}

/* Discovers the repositories in and below @folder, and adds the links there to @links. */
static void
survey (VmctlGuard *guard, const char *folder, GPtrArray *links)
{
  g_autoptr (GPtrArray) folders = g_ptr_array_new_with_free_func (g_free);
  int fd = vmctl_open_beneath (guard->root, folder, O_RDONLY | O_DIRECTORY);
  DIR *dir = fd >= 0 ? fdopendir (fd) : NULL;
  const struct dirent *entry = NULL;

  while (dir != NULL && (entry = readdir (dir)) != NULL)
    {
      const char *name = entry->d_name;
      struct stat status = { .st_mode = DTTOIF (entry->d_type) };

      if (entry->d_type == DT_UNKNOWN)
        fstatat (fd, name, &status, AT_SYMLINK_NOFOLLOW);
      if (g_ascii_strcasecmp (name, ".git") == 0 || g_ascii_strcasecmp (name, "HEAD") == 0)
        vmctl_repositories_discover (guard, folder);
      if (S_ISLNK (status.st_mode))
        g_ptr_array_add (links, vmctl_path (folder, name));
      else if (S_ISDIR (status.st_mode) && !g_str_equal (name, ".") && !g_str_equal (name, ".."))
        g_ptr_array_add (folders, vmctl_path (folder, name));
    }
  if (dir != NULL)
    closedir (dir);
  VMCTL_FOREACH (const char, inner, folders)
    if (!vmctl_rules_is_dependency (guard->rules, inner) && !vmctl_repositories_has (guard, inner)
        && vmctl_guard_stand_in (guard, inner) == NULL)
      survey (guard, inner, links);
}

void
vmctl_guard_survey (VmctlGuard *guard)
{
  g_autoptr (GPtrArray) links = g_ptr_array_new_with_free_func (g_free);

  survey (guard, VMCTL_AREA_PROJECT, links);
  /* Twice, since one link may lie in a folder that another leads to. */
  for (int round = 0; round < 2; round++)
    VMCTL_FOREACH (const char, link, links)
      notice_link (guard, link);
}
