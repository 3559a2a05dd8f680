/* Serves folders to a VM. */
#include "project/serve.h"

#include "base/crypto.h"
#include "base/error.h"
#include "base/fd.h"
#include "base/files.h"
#include "base/program.h"
#include "ipc/message.h"
#include "project/areas.h"
#include "project/changes.h"
#include "project/job.h"
#include "project/layout.h"
#include "project/manifest.h"
#include "project/memory.h"
#include "project/preserver.h"
#include "project/stored-share.h"

#include <fcntl.h>
#include <sys/socket.h>

#define MOUNT_SECONDS 120
#define SCRATCH_BYTES "16777216"

struct VmctlVacancy
{
  VmctlJail *jail;
  int fuse;
  int notice; /* Closing this pipe asks the jail to end. */
};

const char *
vmctl_share_find_virtiofsd (GError **error)
{
  for (const char *const *path = VMCTL_ARGV ("/usr/libexec/virtiofsd", VMCTL_OLD_VIRTIOFSD);
       *path != NULL; path++)
    if (g_file_test (*path, G_FILE_TEST_IS_EXECUTABLE))
      return *path;
  return vmctl_fail_null (error, NOT_FOUND,
                          "virtiofsd is not installed\nInstall it: sudo apt-get install "
                          "virtiofsd (on Debian 12, qemu-system-common)");
}

/* Gives the descriptor that the mounted view is served through. */
static int
start_virtiofsd (VmctlJail *jail, int listener, GCancellable *cancellable, GError **error)
{
  vmctl_autofd int ours = -1;
  vmctl_autofd int theirs = -1;
  g_autofree char *fix = vmctl_helper_path ("vmctl-virtiofsd-fix.so");

  if (!vmctl_socket_pair (SOCK_SEQPACKET, &ours, &theirs, error))
    return -1;
  vmctl_jail_allow_mounts (jail);
  vmctl_jail_add (jail, "--dev-bind", "/dev/fuse", "/dev/fuse", "--dir", VMCTL_SHARE_MOUNT_POINT,
                  "--size", "1048576", "--tmpfs", "/run", "--symlink", "../run", "/var/run", NULL);
  vmctl_jail_add (jail, "--ro-bind", fix, VMCTL_SHARE_FIX, NULL);
  vmctl_jail_pass_fd (jail, theirs);
  vmctl_jail_pass_fd (jail, listener);
  vmctl_close (&theirs);
  if (!vmctl_jail_start (jail, VMCTL_ARGV ("vmctl-share"), error))
    return -1;

  g_autoptr (VmctlMessage) mounted =
      vmctl_receive (ours, NULL, vmctl_deadline (MOUNT_SECONDS), cancellable, NULL);

  if (mounted != NULL && mounted->n_fds == 1)
    return vmctl_message_steal_fd (mounted, 0);
  if (!g_cancellable_set_error_if_cancelled (cancellable, error))
    vmctl_jail_fail (jail, error);
  return -1;
}

gboolean
vmctl_share_prepare (VmctlShare *share, const char *dir, GCancellable *cancellable, GError **error)
{
  g_autofree char *held = vmctl_path (dir, VMCTL_SHARE_HELD);

  return vmctl_share_save (dir, share, error) && vmctl_manifest_begin (dir, error)
         && vmctl_make_dir (held, error) && vmctl_memory_ensure (share, error)
         && (share->mode != VMCTL_SHARE_REVIEW
             || vmctl_changes_make_copy (dir, share, cancellable, error));
}

void
vmctl_share_bind (VmctlJail *jail, int fd, const char *top, const char *area, gboolean writable)
{
  g_autofree char *path = vmctl_path (top, area);

  vmctl_jail_bind_fd (jail, fd, path);
  if (!writable)
    vmctl_jail_add (jail, "--remount-ro", path, NULL);
}

gboolean
vmctl_share_bind_held (VmctlJail *jail, const char *dir, gboolean writable)
{
  g_autofree char *path = vmctl_path (dir, VMCTL_SHARE_HELD);
  vmctl_autofd int held = open (path, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);

  if (held >= 0)
    vmctl_share_bind (jail, held, VMCTL_JAIL_WORK, VMCTL_AREA_HELD, writable);
  return held >= 0;
}

gboolean
vmctl_share_furnish (VmctlJail *jail, const char *dir, const VmctlShare *share, gboolean writable,
                     GError **error)
{
  g_autofree char *path = vmctl_path (dir, VMCTL_SHARE_JOURNAL);
  g_autofree char *text = vmctl_value_print (&vmctl_share_type, share);
  vmctl_autofd int journal = open (path, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);

  if (journal < 0)
    return vmctl_fail_errno (error, "can't open %s", path);
  /* Root in the guest may write a read-only file, as on a disk, and no mode that it sets may stop
   * an undo. The capability covers only the user's own files. */
  vmctl_jail_add (jail, "--cap-add", "CAP_DAC_OVERRIDE", NULL);
  vmctl_jail_add_file (jail, VMCTL_JAIL_SHARE, text, -1);
  vmctl_share_bind (jail, journal, VMCTL_JAIL_JOURNAL, "", writable);
  return TRUE;
}

gboolean
vmctl_share_start_view (const VmctlShare *share, const char *dir, int reports, VmctlJail *view,
                        int fuse, GError **error)
{
  if (!vmctl_share_furnish (view, dir, share, TRUE, error))
    return FALSE;
  vmctl_jail_add (view, "--size", SCRATCH_BYTES, "--tmpfs", VMCTL_JAIL_STAND_INS, "--size",
                  SCRATCH_BYTES, "--tmpfs", VMCTL_JAIL_SCRATCH, NULL);
  vmctl_job_bind_git (view, share);
  if (!vmctl_share_bind_held (view, dir, TRUE))
    return vmctl_fail_errno (error, "can't open %s/" VMCTL_SHARE_HELD, dir);
  VMCTL_FOREACH (VmctlArea, area, share->areas)
    {
      vmctl_autofd int fd = vmctl_share_open_work (dir, share, area);

      /* Another session's guest may have put a link there since the folder was approved. */
      if (fd < 0)
        return vmctl_fail (error, FAILED, "%s has changed since it was checked", area->host);
      vmctl_share_bind (view, fd, VMCTL_JAIL_WORK, area->name,
                        share->mode != VMCTL_SHARE_RO
                            && g_strv_contains (vmctl_project_areas, area->name));
    }

  vmctl_autofd int listener = vmctl_message_listen (dir, VMCTL_SHARE_SOCKET, error);
  vmctl_autofd int preserver = listener >= 0 ? vmctl_preserver_start (dir, share, error) : -1;

  if (preserver < 0)
    return FALSE;
  vmctl_jail_pass_fd (view, fuse);
  vmctl_jail_pass_fd (view, reports);
  vmctl_jail_pass_fd (view, preserver);
  vmctl_jail_pass_fd (view, listener);
  return vmctl_jail_start (view, VMCTL_ARGV ("vmctl-view"), error);
}

static void
add_mount (VmctlBuffer *fields, const VmctlArea *area)
{
  vmctl_fields_add (fields, "area", area->name);
  vmctl_fields_add (fields, "path", area->guest);
}

static void
add_keyed (VmctlBuffer *fields, const char *kind, const VmctlShare *share, const char *folder)
{
  g_autofree char *path = vmctl_path (share->project, folder);
  g_autofree char *key = vmctl_digest_strings (folder, NULL);

  vmctl_fields_add (fields, kind, path);
  vmctl_fields_add (fields, "key", key);
}

void
vmctl_share_describe_mounts (const VmctlShare *share, VmctlBuffer *fields)
{
  const VmctlArea *repository = vmctl_share_find_area (share, VMCTL_AREA_REPOSITORY);
  const VmctlArea *memory = vmctl_share_find_area (share, VMCTL_AREA_MEMORY);

  vmctl_fields_add (fields, "view", VMCTL_GUEST_VIEW);
  /* The memory comes first, so that its mount point is never made in a folder of the user's. */
  if (memory != NULL)
    add_mount (fields, memory);
  /* The repository comes before the project, since a bare one may hold its worktrees. */
  if (repository != NULL)
    add_mount (fields, repository);
  VMCTL_FOREACH (VmctlArea, area, share->areas)
    if (area != repository && area != memory)
      add_mount (fields, area);
  for (GStrv folder = share->bound; folder != NULL && *folder != NULL; folder++)
    add_keyed (fields, "bound", share, *folder);
  for (GStrv folder = share->cache; *folder != NULL; folder++)
    add_keyed (fields, "cached", share, *folder);
  for (GStrv folder = share->private; *folder != NULL; folder++)
    {
      g_autofree char *path = vmctl_path (share->project, *folder);

      vmctl_fields_add (fields, "private", path);
    }
}

static gboolean
check_fuse (GError **error)
{
  if (access ("/dev/fuse", R_OK | W_OK) == 0)
    return TRUE;
  vmctl_set_errno_error (error, "can't open /dev/fuse");
  vmctl_error_append (
      error, "Load FUSE and give it its usual mode: sudo modprobe fuse; sudo chmod 666 /dev/fuse");
  return FALSE;
}

VmctlVacancy *
vmctl_vacancy_new (int listener, GPtrArray *jails, GCancellable *cancellable, GError **error)
{
  g_autoptr (VmctlVacancy) vacancy = g_new (VmctlVacancy, 1);
  vmctl_autofd int notice = -1;

  *vacancy = (VmctlVacancy){ vmctl_jail_new ("the empty view"), -1, -1 };
  if (vmctl_share_find_virtiofsd (error) == NULL || !check_fuse (error)
      || !vmctl_pipe (&notice, &vacancy->notice, error))
    return NULL;

  VmctlJail *virtiofsd = vmctl_jail_new ("virtiofsd");

  g_ptr_array_add (jails, virtiofsd);
  vacancy->fuse = start_virtiofsd (virtiofsd, listener, cancellable, error);
  if (vacancy->fuse < 0)
    return NULL;
  vmctl_jail_pass_fd (vacancy->jail, vacancy->fuse);
  vmctl_jail_pass_fd (vacancy->jail, notice);
  return vmctl_jail_start (vacancy->jail, VMCTL_ARGV ("vmctl-view", VMCTL_VIEW_VACANT), error)
             ? g_steal_pointer (&vacancy)
             : NULL;
}

void
vmctl_vacancy_free (VmctlVacancy *vacancy)
{
  vmctl_close (&vacancy->fuse);
  vmctl_close (&vacancy->notice);
  vmctl_jail_free (vacancy->jail);
  g_free (vacancy);
}

gboolean
vmctl_share_start (const VmctlShare *share, const char *dir, int reports, VmctlVacancy *vacancy,
                   GPtrArray *jails, GCancellable *cancellable, GError **error)
{
  g_autoptr (VmctlVacancy) leaving = vacancy;
  VmctlJail *view = vmctl_jail_new ("the project's view");

  /* The view must end first: a process that waits for the view's answer can't die before it comes.
   */
  g_ptr_array_insert (jails, 0, view);
  vmctl_close (&leaving->notice);
  return vmctl_jail_wait (leaving->jail, vmctl_deadline (MOUNT_SECONDS), cancellable, error)
         && vmctl_share_start_view (share, dir, reports, view, leaving->fuse, error);
}
