/* Loaded into the guest's sshd, which runs as one of the session's commands, so that a login goes
 * on as that command: with its user, folder and variables. No setting of sshd's does that. A client
 * can't know a container's user, who may have no account, and an sshd that is root would want an
 * account and a folder of its own on the disk.
 *
 * This is no guard. Whoever can speak to this sshd can run commands in the session anyway. */
#include <pwd.h>
#include <shadow.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* What root is told that it is. sshd then changes no id, and writes no record of the login. */
#define NOT_ROOT 65533

/* The command's variables. sshd overwrites the originals with its title. */
static char **variables;
static size_t n_variables;

__attribute__ ((constructor)) static void
copy_variables (void)
{
  size_t count = 0;

  while (environ[count] != NULL)
    count++;
  variables = calloc (count + 1, sizeof *variables);
  for (; variables != NULL && n_variables < count; n_variables++)
    if ((variables[n_variables] = strdup (environ[n_variables])) == NULL)
      break;
}

static bool
begins (const char *text, const char *prefix)
{
  return strncmp (text, prefix, strlen (prefix)) == 0;
}

/* @prefix is a variable's name and "=". */
static char *
find (const char *prefix, const char *fallback)
{
  for (size_t i = 0; i < n_variables; i++)
    if (begins (variables[i], prefix))
      return variables[i] + strlen (prefix);
  return (char *) fallback;
}

uid_t
getuid (void)
{
  uid_t real = (uid_t) syscall (SYS_getuid);

  return real != 0 ? real : NOT_ROOT;
}

uid_t
geteuid (void)
{
  return getuid ();
}

/* sshd gives a new terminal to the user, who has it already. */
int
chown (const char *file, uid_t owner, gid_t group)
{
  return begins (file, "/dev/pts/") ? 0 : (int) syscall (SYS_chown, file, owner, group);
}

/* Every name is the command's user, with no password. sshd starts commands and sftp in the home. */
struct passwd *
getpwnam (const char *name)
{
  static struct passwd account;

  account = (struct passwd){ .pw_name = find ("USER=", "agent"),
                             .pw_passwd = (char *) "",
                             .pw_uid = getuid (),
                             .pw_gid = getgid (),
                             .pw_gecos = (char *) "",
                             .pw_dir = find ("PWD=", "/"),
                             .pw_shell = find ("SHELL=", "/bin/sh") };
  return &account;
}

struct passwd *
getpwuid (uid_t uid)
{
  return uid == getuid () ? getpwnam ("") : NULL;
}

struct spwd *
getspnam (const char *name)
{
  return NULL;
}

static bool
is_of_connection (const char *variable)
{
  return begins (variable, "SSH_") || begins (variable, "TERM=");
}

/* The user's shell gets the command's variables, and of sshd's only those about the connection. */
int
execve (const char *path, char *const argv[], char *const envp[])
{
  size_t count = 0;

  if (strcmp (path, find ("SHELL=", "/bin/sh")) != 0)
    return (int) syscall (SYS_execve, path, argv, envp);
  while (envp[count] != NULL)
    count++;

  char **merged = calloc (n_variables + count + 1, sizeof *merged);
  char **end = merged;
  bool has_terminal = false;

  if (merged == NULL)
    return -1;
  for (size_t i = 0; i < count; i++)
    if (is_of_connection (envp[i]))
      {
        *end++ = envp[i];
        has_terminal |= begins (envp[i], "TERM=");
      }
  for (size_t i = 0; i < n_variables; i++)
    if (begins (variables[i], "VMCTL_OWN_LD_PRELOAD="))
      *end++ = variables[i] + strlen ("VMCTL_OWN_");
    else if (!begins (variables[i], "LD_PRELOAD=") && !begins (variables[i], "LD_preLOAD=")
             && !(has_terminal && begins (variables[i], "TERM=")))
      *end++ = variables[i];

  /* Not as a login shell, whose /etc/profile would replace the session's PATH. */
  syscall (SYS_execve, path, argv[0][0] == '-' ? (char *[]){ argv[0] + 1, NULL } : argv, merged);
  free (merged);
  return -1;
}
