/* Decides whether a folder may be a project. */
#include "project/folder.h"

#include "base/error.h"
#include "base/program.h"

#include <libgen.h>
#include <pwd.h>
#include <sys/stat.h>

#define ADVICE "Change into a project folder, or name one with --project DIR."

static gboolean
is_same (const char *a, const char *b)
{
  struct stat one;
  struct stat other;

  return stat (a, &one) == 0 && stat (b, &other) == 0 && one.st_dev == other.st_dev
         && one.st_ino == other.st_ino;
}

/* Cuts the real @path short as it goes. */
static gboolean
is_above (const char *folder, char *path)
{
  for (; !is_same (folder, path); path = dirname (path))
    if (g_str_equal (path, "/"))
      return FALSE;
  return TRUE;
}

gboolean
vmctl_folder_holds (const char *folder, const char *path)
{
  g_autofree char *whole = g_canonicalize_filename (path, NULL);

  /* Each folder on the way counts too, since whoever holds a link can point it anywhere. */
  for (char *step = whole; step[strspn (step, "/")] != '\0'; step = dirname (step))
    {
      g_autofree char *real = realpath (step, NULL);

      if (real != NULL && is_above (folder, real))
        return TRUE;
    }
  return is_same (folder, "/");
}

static const char *
refuse_for_home (const char *project, const char *home)
{
  if (home == NULL || !g_path_is_absolute (home) || !g_file_test (home, G_FILE_TEST_IS_DIR))
    return NULL;
  if (is_same (project, home))
    return "it is your home folder, and holds your keys";
  return vmctl_folder_holds (project, home) ? "it holds your home folder, and with that your keys"
                                            : NULL;
}

/* The project has the same path in the guest, where it would cover these system folders. */
static gboolean
is_system_folder (const char *project)
{
  for (const char *const *tree =
           VMCTL_ARGV ("/proc", "/sys", "/usr/bin", "/usr/sbin", "/usr/lib", "/usr/lib64");
       *tree != NULL; tree++)
    if (vmctl_folder_holds (*tree, project))
      return TRUE;
  return g_strv_contains (VMCTL_ARGV ("/boot", "/dev", "/dev/pts", "/etc", "/home", "/run", "/usr",
                                      "/usr/share", "/var", "/var/lib"),
                          project);
}

static const char *
find_objection (VmctlStore *store, const char *project)
{
  struct passwd entry;
  struct passwd *account = NULL;
  char strings[16384];

  if (is_same (project, "/"))
    return "it is the whole computer";

  getpwuid_r (getuid (), &entry, strings, sizeof strings, &account);

  const char *objection = refuse_for_home (project, g_get_home_dir ());

  if (objection == NULL && account != NULL)
    objection = refuse_for_home (project, account->pw_dir);
  if (objection != NULL)
    return objection;

  for (const char *const *state = VMCTL_ARGV (store->config, store->data, store->cache);
       *state != NULL; state++)
    {
      if (vmctl_folder_holds (project, *state))
        return "it holds vmctl's own state, which a guest must not change";
      if (vmctl_folder_holds (*state, project))
        return "it is part of vmctl's own state, which a guest must not change";
    }
  return is_system_folder (project) ? "it is a system folder" : NULL;
}

char *
vmctl_project_resolve (VmctlStore *store, const char *path, GError **error)
{
  g_autofree char *project = realpath (path, NULL);
  /* With a slash at its end, the path of anything but a folder gives ENOTDIR. */
  g_autofree char *folder = project != NULL ? g_strconcat (project, "/", NULL) : NULL;

  if (folder == NULL || access (folder, R_OK | X_OK) < 0)
    {
      vmctl_set_errno_error (error, "can't share %s", path);
      vmctl_error_append (error, ADVICE);
      return NULL;
    }

  const char *objection = find_objection (store, project);

  if (objection != NULL)
    return vmctl_fail_null (error, PERMISSION_DENIED, "refusing to share %s: %s\n" ADVICE, project,
                            objection);
  return g_steal_pointer (&project);
}
