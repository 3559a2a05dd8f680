/* A git worktree and a branch for one task. */
#include "project/worktree.h"

#include "base/error.h"
#include "base/fd.h"
#include "base/files.h"
#include "base/lock.h"
#include "base/program.h"
#include "project/folder.h"
#include "project/repository.h"
#include "project/rules.h"
#include "sandbox/jail.h"

#include <sys/stat.h>

/* $1 is the project, $2 the branch and $3 the folder. Git's record of that folder is left
 * over if the user deleted it. An LFS file stays a pointer unless the repository has its content.
 */
static const char script[] =
    "cd \"$1\"; git='git -c core.hooksPath=/dev/null -c core.fsmonitor=false'; "
    "$git rev-parse --quiet --verify HEAD >/dev/null || { echo 'it has no commit yet' >&2; exit 1; "
    "}; "
    "$git show-ref --quiet --verify \"refs/heads/$2\" || $git branch -- \"$2\"; "
    "for record in .git/worktrees/*; do [ ! -f \"$record/gitdir\" ] "
    "|| [ \"$(cat \"$record/gitdir\")\" != \"$3/.git\" ] || rm -r \"$record\"; done; "
    "$git worktree add --quiet \"$3\" \"$2\"; "
    "[ ! -d .git/lfs/objects ] || $git -C \"$3\" -c filter.lfs.clean='git-lfs clean -- %f' "
    "-c filter.lfs.process='git-lfs filter-process' lfs checkout >/dev/null 2>&1 || true";

/* Runs git in a jail, since a guest may have made the repository, and git runs what its
 * configuration names. */
static gboolean
add (const char *project, const char *name, const char *path, GCancellable *cancellable,
     GError **error)
{
  g_autoptr (VmctlJail) jail = vmctl_jail_new ("making the worktree");

  if (g_mkdir_with_parents (path, 0777) < 0)
    return vmctl_fail_errno (error, "can't make %s", path);
  vmctl_jail_add (jail, "--bind", project, project, "--bind", path, path, "--setenv", "PATH",
                  "/usr/bin", NULL);
  if (vmctl_jail_start (
          jail, VMCTL_ARGV ("/bin/sh", "-ec", script, "worktree", project, name, path), error)
      && vmctl_jail_wait (jail, VMCTL_NO_DEADLINE, cancellable, error))
    return TRUE;
  rmdir (path);
  return FALSE;
}

/* A branch with a slash has its worktree in an inner folder. That must not lie in another worktree,
 * whose guest could change it. */
static gboolean
check_place (const char *project, const char *name, GError **error)
{
  g_autofree char *above = g_strdup (name);

  while (vmctl_path_go_up (above))
    {
      g_autofree char *folder = g_strconcat (project, ".worktrees/", above, NULL);
      g_autofree char *pointer = vmctl_path (folder, ".git");

      if (g_file_test (pointer, G_FILE_TEST_EXISTS))
        return vmctl_fail (error, EXISTS,
                           "--worktree: the folder for %s would lie in the worktree %s\nRemove "
                           "that with `git worktree remove`, or choose another name.",
                           name, folder);
    }
  return TRUE;
}

char *
vmctl_worktree_name_session (const char *branch)
{
  g_autofree char *plain =
      g_strcanon (g_strdup (branch), G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._-", '-');
  gboolean can_begin = g_ascii_isalnum (*plain) && !g_str_equal (plain, "last");

  return g_strdup_printf (can_begin ? "%.63s" : "branch-%.56s", plain);
}

char *
vmctl_worktree_ensure (VmctlStore *store, const char *project, const char *name,
                       GCancellable *cancellable, GError **error)
{
  g_autofree char *repository = vmctl_path (project, ".git");
  g_autofree char *path = g_strconcat (project, ".worktrees/", name, NULL);
  g_autofree char *git = vmctl_find_program ("git", "git", error);
  g_autofree char *lock_name = vmctl_worktree_name_session (name);
  g_autofree char *lock_path =
      git != NULL ? vmctl_store_lock_path (store, "worktree", lock_name, error) : NULL;
  vmctl_autofd int lock =
      lock_path != NULL ? vmctl_lock (lock_path, VMCTL_LOCK_WAIT, cancellable, error) : -1;
  struct stat status;

  if (lock < 0 || !check_place (project, name, error))
    return NULL;
  if (lstat (repository, &status) < 0 || !S_ISDIR (status.st_mode))
    return vmctl_fail_null (error, INVALID_ARGUMENT,
                            "--worktree: %s has no .git folder\nStart at the top of the "
                            "repository's main checkout, or add --repo.",
                            project);
  if (!g_file_test (path, G_FILE_TEST_EXISTS))
    {
      if (!add (project, name, path, cancellable, error))
        return NULL;
      vmctl_notice (&store->progress, "made the worktree %s, on the branch %s", path, name);
    }

  g_autofree char *real = vmctl_project_resolve (store, path, error);
  g_autofree char *objection = NULL;
  g_autofree char *found =
      real != NULL ? vmctl_repository_find_outside (store, real, &objection) : NULL;

  if (real != NULL && g_strcmp0 (found, repository) != 0)
    return vmctl_fail_null (error, EXISTS,
                            "--worktree: %s is not a worktree of this repository\nMove it away, or "
                            "choose another name.",
                            path);
  return g_steal_pointer (&real);
}
