/* Turns a new child into the command: its user, environment and folder. Accounts are read from
 * their files, since a static program has no name service. */
#include "guest/guest.h"
#include "guest/inside.h"
#include "guest/sysfs.h"
#include "guest/trust/trust.h"

#include <errno.h>
#include <grp.h>
#include <limits.h>
#include <locale.h>
#include <pwd.h>
#include <search.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_GROUPS 256

static _Noreturn void
die (int status, const char *subject, const char *reason)
{
  dprintf (STDERR_FILENO, "vmctl: %s: %s\n", subject, reason);
  _exit (status);
}

static const struct passwd *
find_account (uid_t uid)
{
  FILE *file = fopen ("/etc/passwd", "re");
  const struct passwd *account = NULL;

  while (file != NULL && (account = fgetpwent (file)) != NULL && account->pw_uid != uid)
    ;
  if (account == NULL)
    die (126, "/etc/passwd", "the guest's user is missing");
  fclose (file);
  return account;
}

static struct passwd
describe_account (VmctlBytes user)
{
  return (struct passwd){ .pw_name = (char *) vmctl_fields_get (user, "name"),
                          .pw_uid = (uid_t) vmctl_fields_number (user, "uid"),
                          .pw_gid = (gid_t) vmctl_fields_number (user, "gid"),
                          .pw_dir = (char *) vmctl_fields_get (user, "home"),
                          .pw_shell = (char *) vmctl_fields_get (user, "shell") };
}

/* A container's @user may have groups beyond those in its file. */
static void
become (const struct passwd *account, VmctlBytes user)
{
  gid_t groups[MAX_GROUPS] = { account->pw_gid };
  size_t count = 1;
  FILE *file = fopen ("/etc/group", "re");
  const struct group *group = NULL;
  const char *number = NULL;

  while (count < MAX_GROUPS && (number = vmctl_fields_next (&user, "group")) != NULL)
    groups[count++] = (gid_t) strtoul (number, NULL, 10);
  while (file != NULL && (group = fgetgrent (file)) != NULL)
    for (char **member = group->gr_mem; *member != NULL && count < MAX_GROUPS; member++)
      if (strcmp (*member, account->pw_name) == 0)
        groups[count++] = group->gr_gid;
  if (file != NULL)
    fclose (file);
  if (setgroups (count, groups) < 0 || setgid (account->pw_gid) < 0 || setuid (account->pw_uid) < 0)
    die (126, account->pw_name, strerror (errno));
}

static bool
knows_terminal (const char *name)
{
  static const char *const folders[] = { "/etc/terminfo", "/lib/terminfo", "/usr/share/terminfo" };
  char path[PATH_MAX];

  for (size_t i = 0; i < sizeof folders / sizeof *folders; i++)
    {
      snprintf (path, sizeof path, "%s/%.1s/%s", folders[i], name, name);
      if (*name != '\0' && access (path, R_OK) == 0)
        return true;
    }
  return false;
}

/* The host's locale is rarely installed here, and perl and bash then warn at every start. */
static void
provide_locale (const char *variable)
{
  const char *name = getenv (variable);
  const char *dot = name != NULL ? strrchr (name, '.') : NULL;
  char path[PATH_MAX];

  if (name == NULL || *name == '\0' || strchr (name, '/') != NULL || strcmp (name, "C") == 0
      || strncmp (name, "C.", 2) == 0 || strcmp (name, "POSIX") == 0)
    return;
  snprintf (path, sizeof path, "/usr/lib/locale/%s", name);
  /* Locales that were really installed are in the archive, which glibc tries first. */
  if ((dot == NULL || strncasecmp (dot, ".utf", 4) == 0)
      && access ("/usr/lib/locale/C.utf8", F_OK) == 0)
    if (symlink ("C.utf8", path) == 0 || errno == EEXIST)
      return;

  locale_t installed = newlocale (LC_CTYPE_MASK, name, (locale_t) 0);

  if (installed != (locale_t) 0)
    freelocale (installed);
  else
    setenv (variable, "C.UTF-8", 1);
}

static void
read_variables (const char *path)
{
  FILE *file = fopen (path, "re");
  char line[4096];

  while (file != NULL && fgets (line, sizeof line, file) != NULL)
    {
      char *value = line;
      const char *name = strsep (&value, "=");

      if (value == NULL || strpbrk (name, "# ") != NULL)
        continue;

      bool is_quoted = *value == '"' || *value == '\'';

      value[is_quoted
            + strcspn (value + is_quoted, is_quoted ? (char[]){ *value, '\n', '\0' } : "\n")] =
          '\0';
      setenv (name, value + is_quoted, 1);
    }
  if (file != NULL)
    fclose (file);
}

/* Reads /etc/environment, as a login does. A template with a desktop sets DISPLAY there. A
 * project's tools are the user's files, so root doesn't get them. */
static void
read_system_environment (uid_t user)
{
  read_variables ("/etc/environment");
  if (user != 0)
    read_variables ("/etc/vmctl-environment");
}

static int
compare_names (const void *one, const void *other)
{
  const char *name = *(char *const *) one;

  return strncmp (name, *(char *const *) other, strcspn (name, "=") + 1);
}

/* As putenv() for each "env" field, but without searching the whole environment for each. */
static void
put_variables (VmctlBytes fields)
{
  size_t count = 0;
  char **old = environ;
  void *names = NULL;

  for (VmctlBytes rest = fields; vmctl_fields_next (&rest, "env") != NULL;)
    count++;
  for (char **variable = old; *variable != NULL; variable++)
    count++;

  char **end = environ = calloc (count + 1, sizeof *environ);

  for (size_t i = 0; i < count; i++)
    {
      char ***first = NULL;

      if (end != NULL)
        *end = *old != NULL ? *old++ : (char *) vmctl_fields_next (&fields, "env");
      if (end == NULL || (first = tsearch (end, &names, compare_names)) == NULL)
        die (126, "exec", "no memory for the variables");
      **first = *end;
      end += *first == end;
    }
  *end = NULL;
}

/* The VM's programs come after the image's own, whoever has set PATH. */
static void
add_lent_programs (void)
{
  char *path = NULL;

  if (asprintf (&path, "%s:" INSIDE_PROGRAMS, getenv ("PATH")) >= 0)
    setenv ("PATH", path, 1);
  if (access ("/usr/share/zoneinfo", F_OK) < 0)
    setenv ("TZDIR", INSIDE_SYSTEM "/share/zoneinfo", 0);
  /* The host's settings for npm. An image's npm may be anywhere, and looks only beside itself. */
  if (access ("/etc/npmrc", F_OK) == 0 && getenv ("npm_config_globalconfig") == NULL)
    setenv ("NPM_CONFIG_GLOBALCONFIG", "/etc/npmrc", 0);
}

/* vmctl's own scripts get the programs that they were written for, and learn whose files to make.
 */
static void
set_own_variables (VmctlBytes user)
{
  char owner[32];

  snprintf (owner, sizeof owner, "%d:%d", (int) vmctl_fields_number (user, "uid"),
            (int) vmctl_fields_number (user, "gid"));
  setenv ("VMCTL_OWNER", owner, 1);
  setenv ("PATH", INSIDE_PROGRAMS ":" GUEST_SYSTEM_PATH, 1);
}

static void
set_environment (VmctlBytes fields, const struct passwd *account, VmctlBytes user)
{
  bool is_inside = user.size > 0;
  bool is_own = vmctl_fields_number (fields, "root");
  static const char *const locale_variables[] = { "LANG", VMCTL_LOCALE_CATEGORIES };
  char path[PATH_MAX];

  clearenv ();
  snprintf (path, sizeof path, "%s/.local/bin:" GUEST_SYSTEM_PATH, account->pw_dir);
  setenv ("PATH", path, 1);
  setenv ("HOME", account->pw_dir, 1);
  setenv ("USER", account->pw_name, 1);
  setenv ("LOGNAME", account->pw_name, 1);
  setenv ("SHELL", account->pw_shell, 1);
  setenv ("LANG", "C.UTF-8", 1);
  if (!is_inside)
    read_system_environment (account->pw_uid);
  else if (is_own)
    set_own_variables (user);
  else
    put_variables (user);
  put_variables (fields);
  if (is_inside && !is_own)
    add_lent_programs ();
  trust_set_variables (is_inside && access (CONTAINER_FOLDER, F_OK) == 0);

  const char *terminal = getenv ("TERM");

  if (terminal != NULL ? !knows_terminal (terminal) : isatty (STDIN_FILENO))
    setenv ("TERM", "xterm-256color", 1);
  for (size_t i = 0; i < sizeof locale_variables / sizeof *locale_variables; i++)
    provide_locale (locale_variables[i]);
}

static char **
collect_arguments (VmctlBytes fields)
{
  size_t count = 0;

  for (VmctlBytes rest = fields; vmctl_fields_next (&rest, "arg") != NULL;)
    count++;

  char **argv = calloc (count + 1, sizeof *argv);

  for (size_t i = 0; argv != NULL && i < count; i++)
    argv[i] = (char *) vmctl_fields_next (&fields, "arg");
  if (argv == NULL || argv[0] == NULL)
    die (126, "exec", "no command");
  return argv;
}

_Noreturn void
command_exec (VmctlBytes fields, VmctlBytes user)
{
  bool is_own = vmctl_fields_number (fields, "root");
  VmctlBytes limits = is_own ? (VmctlBytes){ 0 } : user;
  const struct passwd account =
      limits.size > 0 ? describe_account (user) : *find_account (is_own ? 0 : GUEST_USER_ID);
  const char *folder = vmctl_fields_get (fields, "folder");
  char **argv = collect_arguments (fields);
  sigset_t none;

  sigemptyset (&none);
  sigprocmask (SIG_SETMASK, &none, NULL);
  signal (SIGPIPE, SIG_DFL);
  umask (022);
  write_text ("/proc/self/oom_score_adj", "0");
  set_environment (fields, &account, user);
  if (!confine_self (fields, limits, account.pw_dir))
    die (126, "can't confine the command", strerror (errno));
  become (&account, limits);

  if (folder == NULL)
    folder = account.pw_dir;
  /* vmctl's own programs stay in the VM, which need not have a container's folder. */
  if (chdir (folder) < 0 && !(is_own && user.size == 0 && errno == ENOENT))
    die (126, folder, strerror (errno));
  setenv ("PWD", folder, 1);
  execvp (argv[0], argv);
  if (errno == ENOENT)
    die (127, argv[0],
         user.size > 0 ? "command not found in the container" : "command not found in the VM");
  die (126, argv[0], strerror (errno));
}
