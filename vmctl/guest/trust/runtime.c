/* Stands in for runc or crun: prepares the container, and then becomes the real runtime. Every
 * engine and builder goes through one of those. A container that can't be prepared runs as it is.
 */
#include "guest/guest.h"
#include "guest/trust/trust.h"

#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static bool
is_one_of (const char *word, const char *const *words)
{
  while (*words != NULL && strcmp (word, *words) != 0)
    words++;
  return *words != NULL;
}

#define IS_ONE_OF(word, ...) is_one_of (word, (const char *const[]){ __VA_ARGS__, NULL })

/* Skips the options that come before the command. */
static char **
find_command (char **argv)
{
  for (argv++; *argv != NULL && **argv == '-'; argv++)
    if (argv[1] != NULL
        && IS_ONE_OF (*argv, "--root", "--log", "--log-format", "--log-level", "--criu",
                      "--rootless", "--cgroup-manager"))
      argv++;
  return argv;
}

static const char *
find_option (char **words, const char *name, const char *letter)
{
  size_t length = strlen (name);

  for (; *words != NULL; words++)
    if (IS_ONE_OF (*words, name, letter))
      return words[1];
    else if (strncmp (*words, name, length) == 0 && (*words)[length] == '=')
      return *words + length + 1;
  return NULL;
}

/* Writes in place, since the file may hold secrets, and must keep its mode. */
static bool
rewrite (const char *path, const VmctlBuffer *text)
{
  VmctlBytes bytes = vmctl_buffer_bytes (text);
  int fd = open (path, O_WRONLY | O_TRUNC | O_CLOEXEC);
  bool is_written = fd >= 0 && write (fd, bytes.data, bytes.size) == (ssize_t) bytes.size;

  return fd >= 0 && close (fd) == 0 && is_written;
}

/* Returns only in a child, which becomes the runtime. This process passes signals on to the child,
 * and cleans up before the engine hears of the end. The hook would be too late for BuildKit, which
 * unmounts a step's files before it deletes the container. */
static void
forget_after_run (const char *folder)
{
  sigset_t all;
  sigset_t before;
  int status = 0;

  sigfillset (&all);
  sigprocmask (SIG_BLOCK, &all, &before);
  signal (SIGCHLD, SIG_DFL);

  pid_t child = fork ();

  if (child == 0)
    prctl (PR_SET_PDEATHSIG, SIGKILL);
  if (child <= 0)
    {
      sigprocmask (SIG_SETMASK, &before, NULL);
      return;
    }
  while (waitpid (child, &status, WNOHANG) == 0)
    {
      siginfo_t sent;
      int number = sigwaitinfo (&all, &sent);

      /* What the terminal sends has reached the child too. */
      if (number > 0 && number != SIGCHLD && sent.si_code != SI_KERNEL)
        kill (child, number);
    }
  container_forget (folder);
  exit (WIFEXITED (status) ? WEXITSTATUS (status) : 128 + WTERMSIG (status));
}

static bool
runs_in_foreground (char **command)
{
  bool is_run = strcmp (*command, "run") == 0;

  while (*command != NULL && !IS_ONE_OF (*command, "--detach", "-d"))
    command++;
  return is_run && *command == NULL;
}

static void
prepare_container (char **command, const char *id)
{
  const char *given = find_option (command, "--bundle", "-b");
  vmctl_autobuffer VmctlBuffer config = { 0 };
  vmctl_autobuffer VmctlBuffer named = { 0 };
  vmctl_autobuffer VmctlBuffer own = { 0 };
  char bundle[PATH_MAX];
  char file[PATH_MAX + 16];
  char folder[PATH_MAX + 16];
  char root[2 * PATH_MAX];

  if (realpath (given != NULL ? given : ".", bundle) == NULL)
    return;
  snprintf (file, sizeof file, "%s/config.json", bundle);
  snprintf (folder, sizeof folder, "%s/vmctl-trust", bundle);
  if (!stores_read (AT_FDCWD, file, &config)
      || !oci_get_root (vmctl_buffer_bytes (&config), &named))
    return;
  oci_list_own (vmctl_buffer_bytes (&config), &own);

  const char *path = vmctl_buffer_bytes (&named).data;

  snprintf (root, sizeof root, "%s/%s", *path == '/' ? "" : bundle, path);
  if (container_register (folder, id, root, vmctl_buffer_bytes (&own)) && container_trust (folder)
      && oci_edit_config (&config, folder) && rewrite (file, &config))
    {
      if (runs_in_foreground (command))
        forget_after_run (folder);
      return;
    }
  container_forget (folder);
  container_unregister (id);
}

/* `docker exec` describes its process anew. */
static void
prepare_process (const char *file, const char *folder)
{
  vmctl_autobuffer VmctlBuffer process = { 0 };

  if (file != NULL && stores_read (AT_FDCWD, file, &process) && oci_edit_process (&process, folder))
    rewrite (file, &process);
}

static void
prepare (char **command)
{
  char folder[PATH_MAX];
  char **last = command;

  while (last[1] != NULL)
    last++;
  container_find (*last, folder, sizeof folder);
  if (IS_ONE_OF (*command, "create", "run") && last > command && **last != '-')
    prepare_container (command, *last);
  /* The variables would lead nowhere in a container that was not prepared. A user's own containers
   * are not registered, and are taken to be. */
  else if (strcmp (*command, "exec") == 0
           && (access (folder, F_OK) == 0 || access (VMCTL_TRUST_FOLDER, W_OK) < 0))
    prepare_process (find_option (command, "--process", "-p"), folder);
  /* `docker commit` pauses a running container while it copies the files. */
  else if (strcmp (*command, "pause") == 0)
    container_forget (folder);
  else if (strcmp (*command, "resume") == 0)
    container_trust (folder);
  else if (strcmp (*command, "delete") == 0)
    container_unregister (*last);
}

/* Returns if @folders has no program @name but this one. */
static void
run_real (const char *name, const char *folders, char **argv)
{
  struct stat own = { 0 };
  struct stat found;
  char path[PATH_MAX];

  stat ("/proc/self/exe", &own);
  while (folders != NULL && *folders != '\0')
    {
      size_t length = strcspn (folders, ":");

      snprintf (path, sizeof path, "%.*s/%s", (int) length, folders, name);
      folders += length + (folders[length] == ':');
      if (stat (path, &found) < 0 || (found.st_dev == own.st_dev && found.st_ino == own.st_ino))
        continue;

      char *called = argv[0];

      argv[0] = path;
      execv (path, argv);
      argv[0] = called;
    }
}

_Noreturn void
runtime_main (const char *name, char **argv)
{
  char **command = find_command (argv);

  if (*command != NULL)
    prepare (command);
  run_real (name, getenv ("PATH"), argv);
  run_real (name, GUEST_SYSTEM_PATH, argv);
  /* Podman is told that there is a crun, and would have used runc without one. */
  run_real ("runc", GUEST_SYSTEM_PATH, argv);
  fprintf (stderr, "%s: not installed\n", name);
  exit (127);
}
