/* Runs vmctl-journal on a session's journal. */
#include "project/job.h"

#include "base/error.h"
#include "base/fd.h"
#include "base/files.h"
#include "base/lock.h"
#include "base/program.h"
#include "project/areas.h"
#include "project/layout.h"
#include "project/manifest.h"
#include "project/rules.h"
#include "project/serve.h"

#include <fcntl.h>
#include <sys/mman.h>

#define SCRATCH_BYTES "2147483648"
#define MAX_NAMED 5

static VmctlJobSummary *
read_lines (const VmctlJob *job, int fd, GError **error)
{
  g_autoptr (GMappedFile) file = g_mapped_file_new_from_fd (fd, FALSE, error);

  if (file == NULL)
    return NULL;
  for (gsize at = 0, size = g_mapped_file_get_length (file); at < size;)
    {
      const char *text = g_mapped_file_get_contents (file) + at;
      const char *end = memchr (text, '\n', size - at);
      g_autoptr (VmctlJobLine) line = vmctl_value_parse (
          &vmctl_job_line_type, text, end != NULL ? (gsize) (end - text) : 0, error);

      if (line == NULL)
        return NULL;
      if (line->kind == VMCTL_LINE_SUMMARY && line->summary->failure != NULL)
        {
          g_set_error_literal (error, G_IO_ERROR, line->summary->code, line->summary->failure);
          return NULL;
        }
      if (line->kind == VMCTL_LINE_SUMMARY)
        return g_steal_pointer (&line->summary);
      if (job->lists[line->kind] != NULL)
        g_ptr_array_add (job->lists[line->kind], g_steal_pointer (vmctl_job_line_value (line)));
      at += (gsize) (end - text) + 1;
    }
  return vmctl_fail_null (error, INVALID_DATA, "vmctl-journal ended without a result");
}

/* An area whose folder is gone, or has been replaced by another, is left out. */
static void
bind_folders (VmctlJail *jail, const VmctlJob *job)
{
  gboolean writes_work = (job->access & VMCTL_JOB_WRITES_WORK) != 0;
  gboolean writes_target = (job->access & VMCTL_JOB_WRITES_TARGET) != 0;

  vmctl_jail_add (jail, "--dir", VMCTL_JAIL_WORK, "--dir", VMCTL_JAIL_TARGET, NULL);
  if (job->access & VMCTL_JOB_READS_WORK)
    vmctl_share_bind_held (jail, job->dir, FALSE);
  VMCTL_FOREACH (VmctlArea, area, job->share->areas)
    {
      if (!g_strv_contains (vmctl_project_areas, area->name))
        continue;

      vmctl_autofd int work = writes_work || (job->access & VMCTL_JOB_READS_WORK)
                                  ? vmctl_share_open_work (job->dir, job->share, area)
                                  : -1;
      vmctl_autofd int target =
          writes_target || (job->access & VMCTL_JOB_READS_TARGET) ? vmctl_area_open (area) : -1;

      if (work >= 0)
        vmctl_share_bind (jail, work, VMCTL_JAIL_WORK, area->name, writes_work);
      if (target >= 0)
        vmctl_share_bind (jail, target, VMCTL_JAIL_TARGET, area->name, writes_target);
    }
}

static gboolean
is_shared (const VmctlShare *share, const char *path)
{
  VMCTL_FOREACH (VmctlArea, area, share->areas)
    if (g_strv_contains (vmctl_project_areas, area->name) && vmctl_path_within (path, area->host))
      return TRUE;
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

/* The jail gets the user's own git, since their repository may need a newer one than the system
 * has. It gets none that a guest could have written, and no script, which would miss what it calls.
 */
void
vmctl_job_bind_git (VmctlJail *jail, const VmctlShare *share)
{
  g_autofree char *found = g_find_program_in_path ("git");
  g_autofree char *git = found != NULL ? realpath (found, NULL) : NULL;

  if (git == NULL || is_shared (share, found) || is_shared (share, git) || !is_compiled (git))
    return;

  g_autofree char *programs = g_path_get_dirname (git);
  g_autofree char *libraries = vmctl_path (programs, "../lib");

  vmctl_jail_add (jail, "--ro-bind", git, VMCTL_JAIL_GIT "/bin/git", "--ro-bind-try", libraries,
                  VMCTL_JAIL_GIT "/lib", NULL);
}

/* The objects that the repository borrows from another, as after `git clone --shared`. Only an
 * undo, a redo or an apply gets them: the user has asked for those, and nothing of them reaches a
 * guest. */
static void
bind_borrowed (VmctlJail *jail, const VmctlShare *share)
{
  const VmctlArea *outside = vmctl_share_find_area (share, VMCTL_AREA_REPOSITORY);
  g_autofree char *objects = outside != NULL ? vmctl_path (outside->host, "objects")
                                             : vmctl_path (share->project, ".git/objects");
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
  const GPtrArray *later = job->request.restore.later;
  vmctl_autofd int output =
      job->output != NULL ? open (job->output, O_PATH | O_DIRECTORY | O_CLOEXEC) : -1;
  g_autofree char *parent =
      job->parent != NULL ? vmctl_path (job->parent, VMCTL_SHARE_JOURNAL) : NULL;

  if (parent != NULL)
    vmctl_jail_add (jail, "--ro-bind", parent, VMCTL_JAIL_PARENT, NULL);
  if (job->output != NULL && output < 0)
    return vmctl_fail_errno (error, "can't open %s", job->output);
  if (output >= 0)
    vmctl_jail_bind_fd (jail, output, VMCTL_JAIL_OUTPUT);
  if (job->request.kind == VMCTL_JOB_RESTORE)
    bind_borrowed (jail, job->share);
  for (guint i = 0; later != NULL && i < later->len; i++)
    {
      const VmctlLaterSession *session = later->pdata[i];
      g_autofree char *journal = vmctl_path (session->dir, VMCTL_SHARE_JOURNAL);
      g_autofree char *place = g_strdup_printf (VMCTL_JAIL_LATER "/%u", i);

      vmctl_jail_add (jail, "--ro-bind-try", journal, place, NULL);
    }
  return TRUE;
}

VmctlJobSummary *
vmctl_job_run (const VmctlJob *job, GCancellable *cancellable, GError **error)
{
  g_autoptr (VmctlJail) jail = vmctl_jail_new ("reading the project's journal");
  vmctl_autofd int output = memfd_create ("vmctl-journal", MFD_CLOEXEC);
  g_autofree char *text = vmctl_value_print (&vmctl_job_request_type, &job->request);

  if (!vmctl_share_furnish (jail, job->dir, job->share,
                            (job->access & VMCTL_JOB_WRITES_JOURNAL) != 0, error)
      || !bind_others (jail, job, error))
    return NULL;
  vmctl_jail_add_file (jail, VMCTL_JAIL_REQUEST, text, -1);
  vmctl_jail_add (jail, "--size", SCRATCH_BYTES, "--tmpfs", VMCTL_JAIL_SCRATCH, NULL);
  bind_folders (jail, job);
  vmctl_job_bind_git (jail, job->share);
  if (job->input != NULL)
    vmctl_jail_set_stdin (jail, *job->input);
  vmctl_jail_set_stdout (jail, output);
  return vmctl_jail_start (jail, VMCTL_ARGV ("vmctl-journal"), error)
                 && vmctl_jail_wait (jail, VMCTL_NO_DEADLINE, cancellable, error)
             ? read_lines (job, output, error)
             : NULL;
}

char *
vmctl_job_describe_damage (const VmctlJob *job, const VmctlJobSummary *summary)
{
  g_autoptr (GPtrArray) names = vmctl_manifest_find_damage (job->dir, job->share);
  g_autoptr (GString) text = g_string_new ("the session's journal is damaged:");

  for (GStrv name = summary != NULL ? summary->damaged : NULL; name != NULL && *name != NULL;
       name++)
    if (!g_ptr_array_find_with_equal_func (names, *name, g_str_equal, NULL))
      g_ptr_array_add (names, g_strdup (*name));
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
