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
vmctl_view_disguise (const VmctlNode *node, struct stat *status)
{
  status->st_ino = node->shown;
  status->st_uid = VMCTL_JAIL_ID;
  status->st_gid = VMCTL_JAIL_ID;
}

void
vmctl_view_send (VmctlViewReportKind kind, const char *path)
{
  g_autofree char *bounded = g_strndup (path, MIN (strlen (path), PATH_MAX));
  g_autofree char *text =
      vmctl_value_print (&vmctl_view_report_type, &(VmctlViewReport){ kind, bounded });
  gsize length = strlen (text);

  text[length] = '\n';
  vmctl_write_all (VMCTL_VIEW_REPORTS_FD, text, length + 1);
}

void
vmctl_view_report (VmctlView *view, VmctlViewReportKind kind, const char *path)
{
  int failure = errno;

  if (view->reports[kind] > MAX_REPORTS)
    return;

  /* The last report has no path, which says that there were more. */
  char *key =
      g_strdup_printf ("%c%.*s", kind, PATH_MAX, view->reports[kind] < MAX_REPORTS ? path : "");
  gboolean is_new = g_hash_table_add (view->reported, key);

  view->reports[kind] += is_new ? 1 : 0;
  if (is_new || kind == VMCTL_VIEW_CROWDED)
    vmctl_view_send (kind, key + 1);
  errno = failure;
}

gboolean
vmctl_view_refuse (VmctlView *view, VmctlViewReportKind kind, const char *path, int reason)
{
  vmctl_view_report (view, kind, path);
  errno = reason;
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
