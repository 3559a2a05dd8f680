/* Runs the host's git on a repository that a guest has written to. */
#include "project/git/program.h"

#include "base/error.h"
#include "base/fd.h"
#include "base/files.h"
#include "base/program.h"
#include "base/units.h"
#include "project/git/config.h"
#include "project/git/pins.h"
#include "project/layout.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>

/* A guest's repository can hold a pipe, or an object that expands without end. */
#define MAX_SECONDS 120
#define MAX_OUTPUT VMCTL_GIB
#define MAX_MESSAGE 300

static const char common_config[] = "[core]\n"
                                    "repositoryFormatVersion = 1\n"
                                    "logAllRefUpdates = true\n"
                                    "hooksPath = /dev/null\n"
                                    "commitGraph = false\n"
                                    "multiPackIndex = false\n"
                                    "[pack]\n"
                                    "useBitmaps = false\n"
                                    "[splitIndex]\n"
                                    "sharedIndexExpire = never\n"
                                    "[user]\n"
                                    "name = vmctl\n"
                                    "email = vmctl@localhost\n"
                                    "[extensions]\n";

/* Only how the repository is stored is taken from its own configuration, and none of its text. */
static char *
make_config (VmctlGit *git)
{
  g_autofree char *path = vmctl_path (git->folder, "config");
  g_autoptr (GPtrArray) settings = vmctl_git_read_config (path);
  gboolean has_tables = FALSE;

  for (guint i = 0; settings != NULL && i < settings->len; i++)
    {
      const VmctlGitSetting *setting = settings->pdata[i];

      if (g_str_equal (setting->name, "extensions.objectformat"))
        git->is_sha256 = g_strcmp0 (setting->value, "sha256") == 0;
      else if (g_str_equal (setting->name, "extensions.refstorage"))
        has_tables = g_strcmp0 (setting->value, "reftable") == 0;
      git->is_partial |= g_str_has_suffix (setting->name, ".promisor")
                         || g_str_equal (setting->name, "extensions.partialclone");
    }
  return g_strconcat (common_config, git->is_sha256 ? "objectFormat = sha256\n" : "",
                      has_tables ? "refStorage = reftable\n" : "", NULL);
}

static gboolean
add_file (const VmctlGit *git, const char *name, const char *text, GError **error)
{
  g_autofree char *path = vmctl_path (git->scratch, name);

  return vmctl_write_file (path, text, -1, error);
}

static gboolean
share (const VmctlGit *git, const char *name)
{
  g_autofree char *path = vmctl_path (git->scratch, name);
  g_autofree char *target = vmctl_path (git->folder, name);

  return g_file_test (target, G_FILE_TEST_EXISTS) && symlink (target, path) == 0;
}

VmctlGit *
vmctl_git_new (const char *top, const char *folder, GError **error)
{
  g_autoptr (VmctlGit) git = g_new0 (VmctlGit, 1);

  git->max_output = MAX_OUTPUT;
  git->max_seconds = MAX_SECONDS;
  git->folder = vmctl_path (top, folder);
  git->scratch = g_strdup (VMCTL_JAIL_SCRATCH "/git-XXXXXX");
  if (g_mkdtemp (git->scratch) == NULL)
    return vmctl_fail_errno_null (error, "can't make a folder for git");
  git->files = vmctl_path (git->scratch, "files");

  g_autofree char *config = make_config (git);
  g_autofree char *alternates = vmctl_path (git->folder, "objects/info/alternates");
  g_autofree char *pins = vmctl_pins_path (folder);

  git->borrows = g_file_test (alternates, G_FILE_TEST_EXISTS);
  /* No job has both borrowed objects and pins. */
  if (git->borrows && access (VMCTL_JAIL_BORROWED, F_OK) == 0)
    git->lender = g_strdup (VMCTL_JAIL_BORROWED);
  else if (access (pins, F_OK) == 0)
    git->lender = g_steal_pointer (&pins);
  share (git, "shallow");
  return add_file (git, "config", config, error)
                 && add_file (git, "HEAD", "ref: refs/heads/none\n", error)
                 && add_file (git, "refs/.none", "", error)
                 && add_file (git, "reftable/tables.list", "", error)
                 && (share (git, "objects") || add_file (git, "objects/.none", "", error))
                 && vmctl_make_dir (git->files, error)
             ? g_steal_pointer (&git)
             : NULL;
}

gboolean
vmctl_git_set_shallow (VmctlGit *git, const VmctlContent *content)
{
  g_autofree char *path = vmctl_path (git->scratch, "shallow");
  vmctl_autofd int fd = (unlink (path) == 0 || errno == ENOENT) && content->size > 0
                            ? open (path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600)
                            : -1;

  return content->size == 0 || (fd >= 0 && vmctl_content_copy (content, fd));
}

void
vmctl_git_free (VmctlGit *git)
{
  vmctl_remove_tree (git->scratch, NULL);
  g_free (git->folder);
  g_free (git->scratch);
  g_free (git->files);
  g_free (git->lender);
  g_free (git);
}

static void
confine (gpointer data)
{
  rlim_t limit = (rlim_t) ((const VmctlGit *) data)->max_output;

  umask (022);
  alarm (((const VmctlGit *) data)->max_seconds);
  setrlimit (RLIMIT_FSIZE, &(struct rlimit){ limit, limit });
}

static GString *
read_back (int fd, gint64 limit)
{
  GString *text = g_string_new (NULL);
  off_t size = lseek (fd, 0, SEEK_END);

  g_string_set_size (text, (gsize) CLAMP (size, 0, limit));
  return vmctl_read_at (fd, text->str, text->len, 0) ? text : g_string_truncate (text, 0);
}

static GStrv
make_environment (const VmctlGit *git, const char *dir)
{
  GStrv env = g_strdupv ((GStrv) VMCTL_ARGV ("PATH=/usr/bin:/bin", "GIT_CONFIG_NOSYSTEM=1",
                                             "GIT_ATTR_NOSYSTEM=1", "GIT_NO_REPLACE_OBJECTS=1",
                                             "GIT_LITERAL_PATHSPECS=1", "GIT_REF_PARANOIA=1"));

  /* A small pack can claim an object of any size. Git streams the large ones that are real. */
  env = g_environ_setenv (env, "GIT_ALLOC_LIMIT", "2g", TRUE);
  if (git->lender != NULL)
    env = g_environ_setenv (env, "GIT_ALTERNATE_OBJECT_DIRECTORIES", git->lender, TRUE);
  /* Git looks for refs and the index in GIT_DIR, and for all else in GIT_COMMON_DIR. */
  env = g_environ_setenv (env, "GIT_DIR", dir, TRUE);
  env = g_environ_setenv (env, "GIT_COMMON_DIR", git->scratch, TRUE);
  return g_environ_setenv (env, "GIT_WORK_TREE", git->files, TRUE);
}

static const char *
find_program (void)
{
  return access (VMCTL_JAIL_GIT, F_OK) == 0 ? VMCTL_JAIL_GIT "/bin/git" : "/usr/bin/git";
}

gboolean
vmctl_git_is_installed (void)
{
  return access (find_program (), F_OK) == 0;
}

static GStrv
make_argv (const char *const *arguments)
{
  g_autoptr (GStrvBuilder) builder = g_strv_builder_new ();

  g_strv_builder_add (builder, find_program ());
  g_strv_builder_addv (builder, (const char **) arguments);
  return g_strv_builder_end (builder);
}

GPid
vmctl_git_start (VmctlGit *git, int channel, const char *const *arguments)
{
  g_auto (GStrv) env =
      g_environ_setenv (make_environment (git, git->scratch), "GIT_ALLOC_LIMIT", "512m", TRUE);
  g_auto (GStrv) argv = make_argv (arguments);
  GPid child = 0;

  return g_spawn_async_with_fds (git->files, argv, env,
                                 G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDERR_TO_DEV_NULL, confine,
                                 git, &child, channel, channel, -1, NULL)
             ? child
             : 0;
}

gboolean
vmctl_git_run_with_fds (VmctlGit *git, const char *dir, int input, int output,
                        const char *const *arguments, GError **error)
{
  g_auto (GStrv) argv = make_argv (arguments);
  g_auto (GStrv) env = make_environment (git, dir);
  vmctl_autofd int messages = memfd_create ("vmctl-git", MFD_CLOEXEC);
  GPid child = 0;
  int status = 0;

  if (!g_spawn_async_with_fds (git->files, argv, env, G_SPAWN_DO_NOT_REAP_CHILD, confine, git,
                               &child, input, output, messages, NULL))
    return vmctl_fail (error, NOT_FOUND, "git is not installed");
  if (TEMP_FAILURE_RETRY (waitpid (child, &status, 0)) < 0 || !WIFEXITED (status))
    return vmctl_fail (error, TIMED_OUT, "git %s took too long, or too much room", *arguments);

  g_autoptr (GString) message = read_back (messages, MAX_MESSAGE);

  g_string_replace (message, VMCTL_JAIL_TARGET "/" VMCTL_AREA_PROJECT "/", "", 0);
  g_string_replace (message, VMCTL_JAIL_TARGET "/", "", 0);
  g_strchomp (g_strdelimit (message->str, "\t\n", ' '));
  return WEXITSTATUS (status) == 0
         || vmctl_fail (error, INVALID_DATA, "git %s says: %s", *arguments, message->str);
}

GString *
vmctl_git_run (VmctlGit *git, const char *dir, const GString *input, const char *const *arguments,
               GError **error)
{
  vmctl_autofd int in = memfd_create ("vmctl-git", MFD_CLOEXEC);
  vmctl_autofd int out = memfd_create ("vmctl-git", MFD_CLOEXEC);

  if (in < 0 || out < 0 || (input != NULL && !vmctl_write_sparsely (in, input->str, input->len, 0)))
    return vmctl_fail_errno_null (error, "can't run git");
  return vmctl_git_run_with_fds (git, dir, in, out, arguments, error) ? read_back (out, MAX_OUTPUT)
                                                                      : NULL;
}

char *
vmctl_git_next (GString *text, gsize *at, char separator)
{
  char *start = text->str + *at;
  char *end = memchr (start, separator, text->len - *at);

  if (end == NULL)
    return NULL;
  *end = '\0';
  *at = (gsize) (end + 1 - text->str);
  return start;
}
