/* The one builder of bubblewrap jails. */
#include "sandbox/jail.h"

#include "base/crypto.h"
#include "base/error.h"
#include "base/fd.h"
#include "base/files.h"
#include "base/program.h"
#include "model/machine.h"
#include "sandbox/apparmor.h"
#include "sandbox/seccomp.h"

#include <fcntl.h>
#include <glib-unix.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/pidfd.h>

/* Descriptors that bubblewrap itself consumes sit above those for the program. */
#define FIRST_SETUP_FD 20
#define START_SECONDS 60

struct VmctlJail
{
  char *label;
  GPtrArray *argv;
  GSubprocessLauncher *launcher;
  gboolean has_reaper;
  gboolean may_mount;
  int next_fd;
  int next_setup_fd;
  GSubprocess *bwrap;
  pid_t group; /* bubblewrap's process group, to kill until init is known. */
  pid_t init;
  int init_pidfd;
  int stderr_fd;
  VmctlTranscript printed;
};

void
vmctl_jail_add (VmctlJail *jail, ...)
{
  va_list args;

  va_start (args, jail);
  for (const char *arg = va_arg (args, const char *); arg != NULL;
       arg = va_arg (args, const char *))
    g_ptr_array_add (jail->argv, g_strdup (arg));
  va_end (args);
}

void
vmctl_jail_add_reaper (VmctlJail *jail)
{
  jail->has_reaper = TRUE;
}

void
vmctl_jail_allow_mounts (VmctlJail *jail)
{
  jail->may_mount = TRUE;
  vmctl_jail_add (jail, "--cap-add", "ALL", NULL);
}

/* Takes @fd, and gives its number in bubblewrap as text. */
static char *
pass_setup_fd (VmctlJail *jail, int fd)
{
  g_subprocess_launcher_take_fd (jail->launcher, fd, jail->next_setup_fd);
  return g_strdup_printf ("%d", jail->next_setup_fd++);
}

void
vmctl_jail_add_file (VmctlJail *jail, const char *path, const void *content, gssize size)
{
  int fd = memfd_create ("vmctl-file", MFD_CLOEXEC);

  /* A failure here leaves a bad descriptor, which makes the jail's start fail. */
  if (pwrite (fd, content, size < 0 ? strlen (content) : (gsize) size, 0) < 0)
    vmctl_close (&fd);

  g_autofree char *number = pass_setup_fd (jail, fd);

  vmctl_jail_add (jail, "--ro-bind-data", number, path, NULL);
}

void
vmctl_jail_bind_fd (VmctlJail *jail, int fd, const char *path)
{
  g_autofree char *number = pass_setup_fd (jail, vmctl_dup (fd));

  vmctl_jail_add (jail, "--bind-fd", number, path, NULL);
}

void
vmctl_jail_pass_fd (VmctlJail *jail, int fd)
{
  g_subprocess_launcher_take_fd (jail->launcher, vmctl_dup (fd), jail->next_fd++);
}

void
vmctl_jail_set_stdin (VmctlJail *jail, int fd)
{
  g_subprocess_launcher_take_stdin_fd (jail->launcher, vmctl_dup (fd));
}

void
vmctl_jail_set_stdout (VmctlJail *jail, int fd)
{
  g_subprocess_launcher_set_flags (jail->launcher, G_SUBPROCESS_FLAGS_NONE);
  g_subprocess_launcher_take_stdout_fd (jail->launcher, vmctl_dup (fd));
}

static void
add_system_folders (VmctlJail *jail)
{
  vmctl_jail_add (jail, "--ro-bind", "/usr", "/usr", "--ro-bind-try", "/etc/ld.so.cache",
                  "/etc/ld.so.cache", NULL);
  for (const char *const *path = VMCTL_ARGV ("/bin", "/sbin", "/lib", "/lib64"); *path != NULL;
       path++)
    {
      g_autofree char *target = g_file_read_link (*path, NULL);

      vmctl_jail_add (jail, target != NULL ? "--symlink" : "--ro-bind-try",
                      target != NULL ? target : *path, *path, NULL);
    }
  vmctl_jail_add (jail, "--proc", "/proc", "--dev", "/dev", NULL);
  /* If root starts the jail, the jail's user could write the kernel's settings even without
   * capabilities. */
  vmctl_jail_add (jail, "--ro-bind", "/proc/sys", "/proc/sys", NULL);
}

VmctlJail *
vmctl_jail_new (const char *label)
{
  VmctlJail *jail = g_new0 (VmctlJail, 1);
  char *no_variables[] = { NULL };

  jail->label = g_strdup (label);
  jail->argv = g_ptr_array_new_with_free_func (g_free);
  jail->launcher = g_subprocess_launcher_new (G_SUBPROCESS_FLAGS_STDOUT_SILENCE);
  jail->next_fd = VMCTL_JAIL_FIRST_FD;
  jail->next_setup_fd = FIRST_SETUP_FD;
  jail->init_pidfd = -1;
  jail->stderr_fd = -1;
  g_subprocess_launcher_set_environ (jail->launcher, no_variables);
  g_subprocess_launcher_set_child_setup (jail->launcher, vmctl_leave_terminal, NULL, NULL);

  vmctl_jail_add (jail, "--unshare-all", "--unshare-user", "--die-with-parent", "--new-session",
                  "--cap-drop", "ALL", "--uid", G_STRINGIFY (VMCTL_JAIL_ID), "--gid",
                  G_STRINGIFY (VMCTL_JAIL_ID), "--hostname", "localhost", "--chdir", "/", NULL);
  add_system_folders (jail);
  return jail;
}

/* Holds on to the jail's first process, whose death takes all the others along. */
static gboolean
find_init (VmctlJail *jail, int info_fd, GError **error)
{
  g_auto (VmctlTranscript) info = { 0 };
  gint64 deadline = vmctl_deadline (START_SECONDS);

  while (vmctl_wait_readable (info_fd, deadline, NULL, NULL)
         && vmctl_transcript_read (&info, info_fd))
    ;

  g_autoptr (VmctlJailInfo) first =
      info.tail != NULL
          ? vmctl_value_parse (&vmctl_jail_info_type, info.tail->str, info.tail->len, NULL)
          : NULL;

  if (first != NULL)
    jail->init_pidfd = pidfd_open (jail->init = first->pid, 0);
  return jail->init_pidfd >= 0 || vmctl_jail_fail (jail, error);
}

static void
add_program (VmctlJail *jail, const char *const *argv)
{
  gboolean is_helper = g_str_has_prefix (argv[0], "vmctl-");
  g_autofree char *program = is_helper ? vmctl_path ("/vmctl", argv[0]) : g_strdup (argv[0]);

  if (is_helper)
    {
      g_autofree char *source = vmctl_helper_path (argv[0]);

      vmctl_jail_add (jail, "--ro-bind", source, program, NULL);
    }
  vmctl_jail_add (jail, "--remount-ro", "/", "--", program, NULL);
  while (*++argv != NULL)
    vmctl_jail_add (jail, *argv, NULL);
  g_ptr_array_add (jail->argv, NULL);
}

/* Takes a pipe's write end, and reopens it for reading too, so that the pipe can't break. If this
 * process died, a broken pipe would end bubblewrap, whose child would then wait for ever. */
static int
make_unbreakable (int write_end)
{
  int both = vmctl_reopen (write_end, O_RDWR);

  if (both < 0)
    return write_end;
  close (write_end);
  return both;
}

gboolean
vmctl_jail_start (VmctlJail *jail, const char *const *argv, GError **error)
{
  char *bwrap = vmctl_find_program ("bwrap", "bubblewrap", error);
  vmctl_autofd int info = -1;
  int child_end = -1;

  if (bwrap == NULL)
    return FALSE;
  g_ptr_array_insert (jail->argv, 0, bwrap);

  /* The pipe never blocks, so it keeps the start of what the jail prints and drops the rest. */
  if (!vmctl_pipe (&jail->stderr_fd, &child_end, error))
    return FALSE;
  g_unix_set_fd_nonblocking (jail->stderr_fd, TRUE, NULL);
  g_unix_set_fd_nonblocking (child_end, TRUE, NULL);
  g_subprocess_launcher_take_stderr_fd (jail->launcher, child_end);

  if (!vmctl_pipe (&info, &child_end, error))
    return FALSE;

  g_autofree char *info_number = pass_setup_fd (jail, make_unbreakable (child_end));

  /* The program waits for this pipe to close, so that it can't end before it has been found. */
  vmctl_autofd int gate = -1;

  if (!vmctl_pipe (&child_end, &gate, error))
    return FALSE;

  g_autofree char *gate_number = pass_setup_fd (jail, child_end);

  vmctl_jail_add (jail, "--info-fd", info_number, "--block-fd", gate_number,
                  jail->has_reaper ? NULL : "--as-pid-1", NULL);
  g_autofree char *filter = pass_setup_fd (jail, vmctl_seccomp_export (jail->may_mount));

  vmctl_jail_add (jail, "--seccomp", filter, NULL);
  add_program (jail, argv);
  jail->bwrap =
      g_subprocess_launcher_spawnv (jail->launcher, (const char *const *) jail->argv->pdata, error);
  g_clear_object (&jail->launcher);

  const char *pid = jail->bwrap != NULL ? g_subprocess_get_identifier (jail->bwrap) : NULL;

  jail->group = pid != NULL ? (pid_t) g_ascii_strtoll (pid, NULL, 10) : 0;
  return jail->bwrap != NULL && find_init (jail, info, error);
}

int
vmctl_jail_get_exit_fd (VmctlJail *jail)
{
  return jail->init_pidfd;
}

static char *
read_about (const VmctlJail *jail, const char *name)
{
  g_autofree char *path = g_strdup_printf ("/proc/%d/%s", jail->init, name);
  GString *text = vmctl_read_file (path, 1 << 20, NULL);

  return text != NULL ? g_string_free (text, FALSE) : g_strdup ("");
}

/* Mountinfo without its fourth field, the present path of each mount's source. That path changes
 * when the host renames or replaces the source, as an upgrade does, though the jail still sees the
 * same file. To show the jail another file takes a new mount, with another number or position. */
static char *
describe_mounts (const VmctlJail *jail)
{
  g_autofree char *table = read_about (jail, "mountinfo");
  g_autoptr (GRegex) source =
      g_regex_new ("(*LF)^((?:[^ ]+ ){3})[^ ]+", G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);

  return g_regex_replace (source, table, -1, 0, "\\1", 0, NULL);
}

static void
add_fact (const VmctlJail *jail, GHashTable *facts, const char *aspect, const char *text)
{
  g_hash_table_insert (facts, g_strdup_printf ("the %s of %s", aspect, jail->label),
                       vmctl_digest_strings (text, NULL));
}

gboolean
vmctl_jail_describe (VmctlJail *jail, GHashTable *facts)
{
  g_autofree char *mounts = describe_mounts (jail);
  g_autofree char *status = read_about (jail, "status");
  g_autoptr (GRegex) other = g_regex_new ("^(?!Uid|Cap|NoNewPrivs|Seccomp|TracerPid).*\\n",
                                          G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
  g_autofree char *privileges = g_regex_replace_literal (other, status, -1, 0, "", 0, NULL);
  g_autoptr (GString) namespaces = g_string_new (NULL);
  gboolean is_stopped = strstr (status, "\nState:\tT") != NULL;

  for (const char *const *name = VMCTL_ARGV ("user", "mnt", "net", "pid", "ipc"); *name != NULL;
       name++)
    {
      g_autofree char *path = g_strdup_printf ("/proc/%d/ns/%s", jail->init, *name);
      g_autofree char *target = g_file_read_link (path, NULL);

      g_string_append (namespaces, target != NULL ? target : "");
    }
  add_fact (jail, facts, "namespaces", namespaces->str);
  add_fact (jail, facts, "mounts", mounts);
  add_fact (jail, facts, "privileges", privileges);
  add_fact (jail, facts, "state", is_stopped ? "stopped" : "running");
  return !is_stopped;
}

void
vmctl_jail_kill (VmctlJail *jail)
{
  if (jail->init_pidfd >= 0)
    pidfd_send_signal (jail->init_pidfd, SIGKILL, NULL, 0);
}

static void
end_jail (VmctlJail *jail)
{
  if (jail->init_pidfd >= 0)
    {
      vmctl_jail_kill (jail);
      vmctl_wait_readable (jail->init_pidfd, VMCTL_NO_DEADLINE, NULL, NULL);
    }
  else if (jail->group > 0)
    killpg (jail->group, SIGKILL);
  jail->group = 0;
  if (jail->bwrap != NULL)
    g_subprocess_wait (jail->bwrap, NULL, NULL);
}

gboolean
vmctl_jail_fail (VmctlJail *jail, GError **error)
{
  end_jail (jail);
  while (vmctl_transcript_read (&jail->printed, jail->stderr_fd))
    ;
  g_set_error (error, G_IO_ERROR, G_IO_ERROR_FAILED, "%s failed", jail->label);
  vmctl_transcript_explain (&jail->printed, error);
  vmctl_apparmor_explain (error);
  return FALSE;
}

gboolean
vmctl_jail_wait (VmctlJail *jail, gint64 deadline, GCancellable *cancellable, GError **error)
{
  if (!vmctl_wait_readable (jail->init_pidfd, deadline, cancellable, error))
    return FALSE;
  g_subprocess_wait (jail->bwrap, NULL, NULL);
  return g_subprocess_get_successful (jail->bwrap) || vmctl_jail_fail (jail, error);
}

void
vmctl_jail_free (VmctlJail *jail)
{
  end_jail (jail);
  vmctl_close (&jail->init_pidfd);
  vmctl_close (&jail->stderr_fd);
  vmctl_transcript_clear (&jail->printed);
  g_clear_object (&jail->bwrap);
  g_clear_object (&jail->launcher);
  g_ptr_array_unref (jail->argv);
  g_free (jail->label);
  g_free (jail);
}
