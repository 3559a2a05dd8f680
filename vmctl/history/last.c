/* Which session "last" means. */
#include "history/last.h"

#include "project/rules.h"

static gboolean
lies_in (const char *path, const char *folder)
{
  return path != NULL && folder != NULL
         && (g_str_equal (folder, "/") || vmctl_path_within (path, folder));
}

/* A project's sessions are those in its folder or below, and those in its worktrees. */
static gboolean
belongs_to (const VmctlSessionPlace *session, const char *project)
{
  return lies_in (session->project, project) || lies_in (session->repository, project);
}

static int
find_newest (const VmctlSessionPlace *sessions, guint count, const char *project)
{
  for (guint i = 0; i < count; i++)
    if (belongs_to (&sessions[i], project))
      return (int) i;
  return -1;
}

/* The innermost project that holds @folder, among the sessions' projects and @start, if given. */
static const char *
find_innermost (const VmctlSessionPlace *sessions, guint count, const char *folder,
                const char *start)
{
  const char *best = start;

  for (guint i = 0; i < count; i++)
    if (lies_in (folder, sessions[i].project)
        && (best == NULL || strlen (sessions[i].project) > strlen (best)))
      best = sessions[i].project;
  return best;
}

/* The main checkout of a session in a worktree, and otherwise its own project. */
static char *
find_main_checkout (const VmctlSessionPlace *session)
{
  return session->repository != NULL && g_str_has_suffix (session->repository, "/.git")
             ? g_path_get_dirname (session->repository)
             : g_strdup (session->project);
}

/* The one project that all sessions below @folder belong to, or NULL. */
static char *
find_only_below (const VmctlSessionPlace *sessions, guint count, const char *folder)
{
  g_autofree char *outermost = NULL;

  for (guint i = 0; i < count; i++)
    {
      g_autofree char *project = find_main_checkout (&sessions[i]);

      if (lies_in (project, folder) && (outermost == NULL || strlen (project) < strlen (outermost)))
        {
          g_free (outermost);
          outermost = g_steal_pointer (&project);
        }
    }
  for (guint i = 0; i < count; i++)
    if (belongs_to (&sessions[i], folder) && !belongs_to (&sessions[i], outermost))
      return NULL;
  return g_steal_pointer (&outermost);
}

static int
choose_known (const VmctlSessionPlace *sessions, guint count, const VmctlUserPlace *user)
{
  const char *around = find_innermost (sessions, count, user->folder, user->git_top);
  g_autofree char *below = around == NULL ? find_only_below (sessions, count, user->folder) : NULL;
  int chosen = find_newest (sessions, count, around != NULL ? around : below);

  if (chosen >= 0 || count == 0)
    return chosen;
  /* A session that shared nothing is no other project's. */
  if (user->to_change)
    return sessions[0].project == NULL ? 0 : -1;
  return MAX (find_newest (sessions, count, find_innermost (sessions, count, user->folder, NULL)),
              0);
}

int
vmctl_last_choose (const VmctlSessionPlace *sessions, guint count, const VmctlUserPlace *user)
{
  int chosen = choose_known (sessions, count, user);

  for (int i = 0; i < chosen; i++)
    if (sessions[i].is_unknown)
      return i;
  return chosen;
}
