/* What all of the view's operations share. */
#include "project/view/view.h"

#include "base/fd.h"

#include <errno.h>

/* The limit is for each kind, so that no guest fills the log, or crowds out one kind with another.
 */
#define MAX_REPORTS 50000

mode_t
vmctl_view_safe_mode (mode_t wanted, mode_t current)
{
  /* On a folder the set-group bit runs nothing, and shared folders depend on keeping it. */
  mode_t kept = S_ISDIR (current) ? current & wanted & S_ISGID : 0;

  return (wanted & (S_ISVTX | ACCESSPERMS)) | kept;
}

/* Only the host's kernel sends inode numbers, and only those that it was given. */
VmctlNode *
vmctl_view_node (fuse_req_t request, fuse_ino_t inode)
{
  const VmctlView *view = fuse_req_userdata (request);

  return inode == FUSE_ROOT_ID ? view->nodes->root : GSIZE_TO_POINTER (inode);
}

int
vmctl_view_open (fuse_req_t request, fuse_ino_t inode)
{
  const VmctlView *view = fuse_req_userdata (request);

  return vmctl_nodes_open (view->nodes, vmctl_view_node (request, inode));
}

void
vmctl_view_disguise (VmctlNode *node, struct stat *status)
{
  node->shown_size = status->st_size;
  node->has_links = !S_ISDIR (status->st_mode) && status->st_nlink > 1;
  status->st_ino = node->shown;
  status->st_uid = VMCTL_JAIL_ID;
  status->st_gid = VMCTL_JAIL_ID;
}

static void
send_report (VmctlViewReport report)
{
  g_autofree char *bounded = g_strndup (report.path, MIN (strlen (report.path), PATH_MAX));

  report.path = bounded;

  g_autofree char *text = vmctl_value_print (&vmctl_view_report_type, &report);
  gsize length = strlen (text);

  text[length] = '\n';
  vmctl_write_all (VMCTL_VIEW_REPORTS_FD, text, length + 1);
}

void
vmctl_view_send (VmctlViewReportKind kind, const char *path)
{
  send_report ((VmctlViewReport){ kind, path });
}

static char *
make_key (VmctlViewReport report)
{
  return g_strdup_printf ("%c%c%.*s", report.kind, 'A' + report.refusal, PATH_MAX, report.path);
}

static void
report_once (VmctlView *view, VmctlViewReport report)
{
  int failure = errno;
  guint *count = &view->reports[report.kind][report.refusal];

  if (*count > MAX_REPORTS)
    return;
  /* The last report has no path, which says that there were more. */
  if (*count == MAX_REPORTS)
    report = (VmctlViewReport){ report.kind, "", report.refusal };

  gboolean is_new = g_hash_table_add (view->reported, make_key (report));

  *count += is_new ? 1 : 0;
  if (is_new || report.kind == VMCTL_VIEW_CROWDED)
    send_report (report);
  errno = failure;
}

void
vmctl_view_report (VmctlView *view, VmctlViewReportKind kind, const char *path)
{
  report_once (view, (VmctlViewReport){ kind, path });
}

void
vmctl_view_report_turn (VmctlView *view, VmctlViewReport report)
{
  g_autofree char *opposite = make_key ((VmctlViewReport){
      report.kind == VMCTL_VIEW_HELD ? VMCTL_VIEW_TAKEN_BACK : VMCTL_VIEW_HELD, report.path });

  g_hash_table_remove (view->reported, opposite);
  report_once (view, report);
}

gboolean
vmctl_view_refuse (VmctlView *view, VmctlRefusal reason, const char *path, int failure)
{
  report_once (view, (VmctlViewReport){ VMCTL_VIEW_REFUSED, path, reason });
  errno = failure;
  return FALSE;
}

gboolean
vmctl_view_has_other_links (VmctlView *view, const VmctlState *file)
{
  return !S_ISDIR (file->mode) && file->links > 1
         && !vmctl_recorder_owns_links (view->recorder, file);
}

void
vmctl_view_reply (fuse_req_t request, gboolean succeeded)
{
  fuse_reply_err (request, succeeded ? 0 : errno);
}
