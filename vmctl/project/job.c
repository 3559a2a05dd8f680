/* Runs vmctl-journal on a session's journal. */
#include "project/job.h"

#include "base/error.h"
#include "base/fd.h"
#include "base/files.h"
#include "base/json.h"
#include "base/lock.h"
#include "base/program.h"
#include "project/layout.h"
#include "project/manifest.h"
#include "project/plan.h"
#include "project/rules.h"
#include "project/share.h"

#include <fcntl.h>
#include <sys/mman.h>

#define SCRATCH_BYTES "2147483648"
#define MAX_NAMED 5

static const char *const areas[] = { VMCTL_AREA_PROJECT, VMCTL_AREA_REPOSITORY, NULL };

JsonArray *
vmctl_job_lines (JsonObject *output, const char *kind)
{
  if (!json_object_has_member (output, kind))
    json_object_set_array_member (output, kind, json_array_new ());
  return json_object_get_array_member (output, kind);
}

static JsonObject *
read_lines (int fd, GError **error)
{
  g_autoptr (GMappedFile) file = g_mapped_file_new_from_fd (fd, FALSE, error);
  g_autoptr (JsonObject) output = json_object_new ();

  if (file == NULL)
    return NULL;
  for (gsize at = 0, size = g_mapped_file_get_length (file); at < size;)
    {
      const char *text = g_mapped_file_get_contents (file) + at;
      const char *end = memchr (text, '\n', size - at);
      g_autoptr (JsonObject) line =
          vmctl_json_parse (text, end != NULL ? (gsize) (end - text) : 0, error);
      g_autofree char *failure = vmctl_json_dup_bytes (line, "error");
      const char *kind = vmctl_json_string (line, "is");

      if (failure != NULL)
        g_set_error_literal (error, G_IO_ERROR, (int) vmctl_json_int (line, "code"), failure);
      if (line == NULL || failure != NULL)
        return NULL;
      json_array_add_object_element (vmctl_job_lines (output, kind != NULL ? kind : ""),
                                     json_object_ref (line));
      json_object_remove_member (line, "is");
      at += (gsize) (end - text) + 1;
    }
  return g_steal_pointer (&output);
}

/* A folder that is gone, or is another one now, is left out. */
static void
bind_folders (VmctlJail *jail, const VmctlJob *job)
{
  gboolean writes_work = (job->access & VMCTL_JOB_WRITES_WORK) != 0;
  gboolean writes_target = (job->access & VMCTL_JOB_WRITES_TARGET) != 0;

  vmctl_jail_add (jail, "--dir", VMCTL_JAIL_WORK, "--dir", VMCTL_JAIL_TARGET, NULL);
  for (const char *const *area = areas; *area != NULL; area++)
    {
      JsonObject *folder = vmctl_share_folder (job->plan, *area);
      vmctl_autofd int work =
          folder != NULL && (writes_work || (job->access & VMCTL_JOB_READS_WORK))
              ? vmctl_share_open_work (job->dir, job->plan, folder)
              : -1;
      vmctl_autofd int target =
          folder != NULL && (writes_target || (job->access & VMCTL_JOB_READS_TARGET))
              ? vmctl_share_open_folder (folder)
              : -1;

      if (work >= 0)
        vmctl_share_bind (jail, work, VMCTL_JAIL_WORK, *area, writes_work);
      if (target >= 0)
        vmctl_share_bind (jail, target, VMCTL_JAIL_TARGET, *area, writes_target);
    }
}

static gboolean
is_shared (JsonObject *plan, const char *path)
{
  for (const char *const *area = areas; *area != NULL; area++)
    {
      g_autofree char *host = vmctl_json_dup_bytes (vmctl_share_folder (plan, *area), "host");

      if (host != NULL && vmctl_path_within (path, host))
        return TRUE;
    }
  return FALSE;
}

static gboolean
is_compiled (const char *path)
{
  vmctl_autofd int fd = open (path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  char magic[4];

  return read (fd, magic, sizeof magic) == sizeof magic
         && memcmp (magic, "\177ELF", sizeof magic) == 0;
}

/* The user's own git, since their repository may need a newer one than the system has. Not one that
 * a guest could have written, and not a script, which would miss what it calls. */
static void
bind_git (VmctlJail *jail, JsonObject *plan)
{
  g_autofree char *found = g_find_program_in_path ("git");
  g_autofree char *git = found != NULL ? realpath (found, NULL) : NULL;

  if (git == NULL || is_shared (plan, found) || is_shared (plan, git) || !is_compiled (git))
    return;

  g_autofree char *programs = g_path_get_dirname (git);
  g_autofree char *libraries = vmctl_path (programs, "../lib");

  vmctl_jail_add (jail, "--ro-bind", git, VMCTL_JAIL_GIT "/bin/git", "--ro-bind-try", libraries,
                  VMCTL_JAIL_GIT "/lib", NULL);
}

/* As `git clone --shared` and `--reference` make a repository do. Only for a run that the user has
 * asked for, and none of it can reach a guest. */
static void
bind_borrowed (VmctlJail *jail, JsonObject *plan)
{
  JsonObject *outside = vmctl_share_folder (plan, VMCTL_AREA_REPOSITORY);
  g_autofree char *top =
      vmctl_json_dup_bytes (outside != NULL ? outside : plan, outside != NULL ? "host" : "project");
  g_autofree char *objects = vmctl_path (top, outside != NULL ? "objects" : ".git/objects");
  g_autofree char *list = vmctl_path (objects, "info/alternates");
  g_autoptr (GString) text =
      g_file_test (list, G_FILE_TEST_IS_REGULAR) ? vmctl_read_file (list, PATH_MAX, NULL) : NULL;
  g_autofree char *first = text != NULL ? g_strndup (text->str, strcspn (text->str, "\n")) : NULL;
  g_autofree char *lender = first != NULL ? g_canonicalize_filename (first, objects) : NULL;

  if (lender != NULL && g_str_has_suffix (lender, "/objects")
      && g_file_test (lender, G_FILE_TEST_IS_DIR))
    vmctl_jail_add (jail, "--ro-bind", lender, VMCTL_JAIL_BORROWED, NULL);
}

static gboolean
bind_others (VmctlJail *jail, const VmctlJob *job, GError **error)
{
  vmctl_autofd int output =
      job->output != NULL ? open (job->output, O_PATH | O_DIRECTORY | O_CLOEXEC) : -1;

  if (job->output != NULL && output < 0)
    return vmctl_fail_errno (error, "can't open %s", job->output);
  if (job->later != NULL)
    bind_borrowed (jail, job->plan);
  if (output >= 0)
    vmctl_jail_bind_fd (jail, output, VMCTL_JAIL_OUTPUT);
  for (guint i = 0; job->later != NULL && job->later[i] != NULL; i++)
    {
      g_autofree char *journal = vmctl_path (job->later[i], VMCTL_SHARE_JOURNAL);
      g_autofree char *place = g_strdup_printf (VMCTL_JAIL_LATER "/%u", i);

      vmctl_jail_add (jail, "--ro-bind-try", journal, place, NULL);
    }
  return TRUE;
}

JsonObject *
vmctl_job_run (const VmctlJob *job, GCancellable *cancellable, GError **error)
{
  g_autoptr (VmctlJail) jail = vmctl_jail_new ("reading the project's journal");
  vmctl_autofd int output = memfd_create ("vmctl-journal", MFD_CLOEXEC);

  json_object_set_int_member (job->request, "format", 1);

  g_autofree char *text = vmctl_json_print (job->request, VMCTL_JSON_LINE);

  if (!vmctl_share_furnish (jail, job->dir, job->plan,
                            (job->access & VMCTL_JOB_WRITES_JOURNAL) != 0, error)
      || !bind_others (jail, job, error))
    return NULL;
  vmctl_jail_add_file (jail, VMCTL_JAIL_REQUEST, text, -1);
  vmctl_jail_add (jail, "--size", SCRATCH_BYTES, "--tmpfs", VMCTL_JAIL_SCRATCH, NULL);
  bind_folders (jail, job);
  bind_git (jail, job->plan);
  if (job->input != NULL)
    vmctl_jail_set_stdin (jail, *job->input);
  vmctl_jail_set_stdout (jail, output);
  return vmctl_jail_start (jail, VMCTL_ARGV ("vmctl-journal"), error)
                 && vmctl_jail_wait (jail, VMCTL_NO_DEADLINE, cancellable, error)
             ? read_lines (output, error)
             : NULL;
}

/* A line names its repository only if that is not the one that git uses in the project. */
static gboolean
is_projects_own (JsonObject *plan, const char *folder)
{
  const char *worktree = strstr (folder, "/worktrees/");
  g_autofree char *common =
      worktree != NULL && strchr (worktree + strlen ("/worktrees/"), '/') == NULL
          ? g_strndup (folder, (gsize) (worktree - folder))
          : g_strdup (folder);

  return g_str_equal (common, VMCTL_AREA_REPOSITORY) || g_str_equal (folder, VMCTL_AREA_PROJECT)
         || g_str_equal (folder, VMCTL_AREA_PROJECT "/.git");
}

JsonArray *
vmctl_job_show (const VmctlJob *job, JsonObject *output, const char *kind)
{
  JsonArray *lines = vmctl_job_lines (output, kind);

  for (guint i = 0; i < json_array_get_length (lines); i++)
    for (const char *const *key = VMCTL_ARGV ("path", "from", "repository"); *key != NULL; key++)
      {
        JsonObject *line = json_array_get_object_element (lines, i);
        g_autofree char *path = vmctl_json_dup_bytes (line, *key);
        g_autofree char *shown = path != NULL ? vmctl_share_show_path (job->plan, path) : NULL;

        if (shown != NULL && g_str_equal (*key, "repository") && is_projects_own (job->plan, path))
          json_object_remove_member (line, *key);
        else if (shown != NULL)
          vmctl_json_set_bytes (line, *key, shown);
      }
  return json_array_ref (lines);
}

char *
vmctl_job_describe_damage (const VmctlJob *job, JsonObject *output)
{
  g_autoptr (GPtrArray) names = vmctl_manifest_find_damage (job->dir, job->plan);
  JsonArray *lines = output != NULL ? vmctl_job_lines (output, "damage") : NULL;
  g_autoptr (GString) text = g_string_new ("the session's journal is damaged:");

  for (guint i = 0; lines != NULL && i < json_array_get_length (lines); i++)
    {
      const char *name = vmctl_json_string (json_array_get_object_element (lines, i), "file");

      if (name != NULL && !g_ptr_array_find_with_equal_func (names, name, g_str_equal, NULL))
        g_ptr_array_add (names, g_strdup (name));
    }
  for (guint i = 0; i < MIN (names->len, MAX_NAMED); i++)
    g_string_append_printf (text, "%s " VMCTL_SHARE_JOURNAL "/%s", i > 0 ? "," : "",
                            (char *) names->pdata[i]);
  g_string_append_printf (text, "%s %s missing or altered in %s",
                          names->len > MAX_NAMED ? " and more" : "", names->len > 1 ? "are" : "is",
                          job->dir);
  return names->len > 0 ? g_string_free (g_steal_pointer (&text), FALSE) : NULL;
}

int
vmctl_job_lock (const char *dir, GCancellable *cancellable, GError **error)
{
  g_autofree char *journal = vmctl_path (dir, VMCTL_SHARE_JOURNAL);

  return vmctl_lock_dir (journal, VMCTL_LOCK_WAIT, cancellable, error);
}
