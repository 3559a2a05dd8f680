/* Finds and runs programs: the host's, and vmctl's own helpers. */
#include "base/program.h"

#include "base/error.h"
#include "base/fd.h"
#include "base/files.h"
#include "config.h"

#include <dlfcn.h>
#include <sys/prctl.h>

char *
vmctl_find_program (const char *name, const char *package, GError **error)
{
  char *path = g_find_program_in_path (name);

  /* An ordinary user's PATH has no sbin. */
  for (const char *const *dir = VMCTL_ARGV ("/usr/bin", "/usr/sbin"); path == NULL && *dir != NULL;
       dir++)
    {
      g_autofree char *candidate = vmctl_path (*dir, name);

      path = g_find_program_in_path (candidate);
    }
  if (path == NULL)
    return vmctl_fail_null (error, NOT_FOUND,
                            "%s is not installed\nInstall it: sudo apt-get install %s", name,
                            package);
  return path;
}

/* The build tree's folder of programs, or NULL if this code runs from an installed copy. */
static char *
find_build_dir (void)
{
  static const char anchor;
  Dl_info module;

  if (dladdr (&anchor, &module) == 0)
    return NULL;

  gboolean in_library = strstr (module.dli_fname, "libvmctl.so") != NULL;
  g_autofree char *file = realpath (in_library ? module.dli_fname : "/proc/self/exe", NULL);
  g_autofree char *folder = g_path_get_dirname (file != NULL ? file : "/");
  g_autofree char *programs = g_canonicalize_filename ("../vmctl", folder);
  g_autofree char *marker = vmctl_path (programs, "config.h");

  return g_file_test (marker, G_FILE_TEST_EXISTS) ? g_steal_pointer (&programs) : NULL;
}

char *
vmctl_helper_path (const char *name)
{
  g_autofree char *build_dir = find_build_dir ();

  return vmctl_path (build_dir != NULL ? build_dir : VMCTL_HELPER_DIR, name);
}

char *
vmctl_data_path (const char *relative)
{
  g_autofree char *build_dir = find_build_dir ();
  g_autofree char *root = build_dir != NULL
                              ? g_canonicalize_filename (VMCTL_SOURCE_FROM_BUILD, build_dir)
                              : g_strdup (VMCTL_DATA_DIR);

  return vmctl_path (root, relative);
}

char *
vmctl_apparmor_profile_path (void)
{
  g_autofree char *build_dir = find_build_dir ();

  return build_dir != NULL ? g_canonicalize_filename ("../packaging/vmctl-uninstalled", build_dir)
                           : vmctl_path (VMCTL_DATA_DIR, "apparmor", VMCTL_APPARMOR_PROFILE);
}

/* Takes a child out of the terminal's process group, so that Ctrl-C cancels the call instead of
 * making the child fail. */
static void
tie_to_parent (gpointer data)
{
  setsid ();
  prctl (PR_SET_PDEATHSIG, SIGKILL);
}

gboolean
vmctl_run (const char *const *argv, const char *const *env, VmctlTranscript *transcript,
           GCancellable *cancellable, GError **error)
{
  g_autoptr (GSubprocessLauncher) launcher =
      g_subprocess_launcher_new (G_SUBPROCESS_FLAGS_STDERR_MERGE);
  g_auto (VmctlTranscript) own_transcript = { 0 };
  vmctl_autofd int output = -1;
  int child_output = -1;

  if (transcript == NULL)
    transcript = &own_transcript;
  if (!vmctl_pipe (&output, &child_output, error))
    return FALSE;
  g_subprocess_launcher_take_stdout_fd (launcher, child_output);
  g_subprocess_launcher_set_child_setup (launcher, tie_to_parent, NULL, NULL);
  for (; env != NULL && *env != NULL; env++)
    {
      g_auto (GStrv) pair = g_strsplit (*env, "=", 2);

      g_subprocess_launcher_setenv (launcher, pair[0], pair[1], TRUE);
    }

  g_autoptr (GSubprocess) child = g_subprocess_launcher_spawnv (launcher, argv, error);

  if (child == NULL)
    return FALSE;
  g_subprocess_launcher_close (launcher);

  /* After a kill, reading to the end of the output also waits for the program's own children. */
  do
    if (g_cancellable_is_cancelled (cancellable)
        || !vmctl_wait_readable (output, VMCTL_NO_DEADLINE, cancellable, NULL))
      g_subprocess_force_exit (child);
  while (vmctl_transcript_read (transcript, output));
  g_subprocess_wait (child, NULL, NULL);

  if (g_cancellable_set_error_if_cancelled (cancellable, error))
    return FALSE;
  if (g_subprocess_get_successful (child))
    return TRUE;

  g_autofree char *name = g_path_get_basename (argv[0]);

  g_set_error (error, G_IO_ERROR, G_IO_ERROR_FAILED, "%s failed", name);
  vmctl_transcript_explain (transcript, error);
  return FALSE;
}

char *
vmctl_run_for_output (const char *const *argv, GCancellable *cancellable)
{
  g_autoptr (GSubprocess) child = g_subprocess_newv (
      argv, G_SUBPROCESS_FLAGS_STDOUT_PIPE | G_SUBPROCESS_FLAGS_STDERR_SILENCE, NULL);
  g_autofree char *output = NULL;

  if (child == NULL)
    return NULL;
  if (!g_subprocess_communicate_utf8 (child, NULL, cancellable, &output, NULL, NULL))
    {
      g_subprocess_force_exit (child);
      return NULL;
    }
  return g_subprocess_get_successful (child) ? g_steal_pointer (&output) : NULL;
}

void
vmctl_leave_terminal (gpointer data)
{
  setsid ();
}

GSubprocess *
vmctl_spawn_helper (const char *name, int fd, char **env, GError **error)
{
  g_autoptr (GSubprocessLauncher) launcher = g_subprocess_launcher_new (
      G_SUBPROCESS_FLAGS_STDOUT_SILENCE | G_SUBPROCESS_FLAGS_STDERR_SILENCE);
  g_autofree char *program = vmctl_helper_path (name);
  char *no_variables[] = { NULL };

  g_subprocess_launcher_take_fd (launcher, fd, VMCTL_HELPER_FD);
  g_subprocess_launcher_set_environ (launcher, env != NULL ? env : no_variables);
  g_subprocess_launcher_set_cwd (launcher, "/");
  g_subprocess_launcher_set_child_setup (launcher, vmctl_leave_terminal, NULL, NULL);
  return g_subprocess_launcher_spawn (launcher, error, program, NULL);
}
