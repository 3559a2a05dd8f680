/* Finds the repository of a worktree, of a submodule, or of a folder below a checkout's top. */
#include "project/repository.h"

#include "base/fd.h"
#include "base/files.h"
#include "project/folder.h"
#include "project/rules.h"

#include <fcntl.h>
#include <sys/stat.h>

#define MAX_SIZE 65536

/* The real path that @pattern's group finds in a file of @folder, starting from there. */
static char *
follow (const char *folder, const char *name, const char *pattern)
{
  g_autofree char *file = vmctl_path (folder, name);
  vmctl_autofd int fd = open (file, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
  g_autofree char *text = g_malloc0 (MAX_SIZE + 1);

  if (fd < 0 || read (fd, text, MAX_SIZE) <= 0)
    return NULL;

  g_autoptr (GRegex) regex = g_regex_new (pattern, G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
  g_autoptr (GMatchInfo) match = NULL;
  g_autofree char *given =
      g_regex_match (regex, text, 0, &match) ? g_match_info_fetch (match, 1) : NULL;
  g_autofree char *path =
      given != NULL ? vmctl_path (g_path_is_absolute (given) ? "/" : folder, given) : NULL;

  return path != NULL ? realpath (path, NULL) : NULL;
}

/* A worktree's folder is REPOSITORY/worktrees/NAME. The repository is taken from that path, since
 * the worktree's "commondir" file could name any. */
static char *
find_for_worktree (const char *project, const char *own)
{
  g_autofree char *dot_git = vmctl_path (project, ".git");
  g_autofree char *back = follow (own, "gitdir", "\\A([^\\r\\n]+)");
  g_autofree char *named = follow (own, "commondir", "\\A([^\\r\\n]+)");
  g_autofree char *worktrees = g_path_get_dirname (own);
  g_autofree char *common = g_path_get_dirname (worktrees);

  return g_strcmp0 (back, dot_git) == 0 && g_str_has_suffix (worktrees, "/worktrees")
                 && g_strcmp0 (named, common) == 0
             ? g_steal_pointer (&common)
             : NULL;
}

static char *
find_for_submodule (const char *project, const char *own)
{
  const char *pattern = "^[ \\t]*worktree[ \\t]*=[ \\t]*\"?([^\"\\r\\n]+)";
  g_autofree char *back = follow (own, "config", pattern);
  g_autofree char *other = follow (own, "config.worktree", pattern);

  return g_strcmp0 (back, project) == 0 || g_strcmp0 (other, project) == 0 ? g_strdup (own) : NULL;
}

char *
vmctl_repository_find_outside (VmctlStore *store, const char *project, char **objection)
{
  g_autofree char *own = follow (project, ".git", "\\Agitdir: ([^\\r\\n]+)");

  if (own == NULL || vmctl_path_within (own, project))
    return NULL;

  g_autofree char *found = find_for_worktree (project, own);

  if (found == NULL)
    found = find_for_submodule (project, own);

  g_autofree char *objects = found != NULL ? vmctl_path (found, "objects") : NULL;
  char *approved = objects != NULL && g_file_test (objects, G_FILE_TEST_IS_DIR)
                       ? vmctl_project_resolve (store, found, NULL)
                       : NULL;

  if (approved == NULL)
    *objection =
        g_strdup_printf ("%s is not shared, since it is no repository that points back at this "
                         "project. If you moved the checkout, run `git worktree repair`.",
                         own);
  return approved;
}

char *
vmctl_repository_find_top (VmctlStore *store, const char *folder)
{
  g_autofree char *top = g_strdup (folder);

  for (char *end = top + strlen (top); end != NULL && end > top; end = strrchr (top, '/'))
    {
      *end = '\0';

      g_autofree char *git = vmctl_path (top, ".git");

      if (g_file_test (git, G_FILE_TEST_EXISTS))
        return vmctl_project_resolve (store, top, NULL);
    }
  return NULL;
}
