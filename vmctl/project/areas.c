/* Finds a share's folders on the host, and translates their paths. */
#include "project/areas.h"

#include "base/fd.h"
#include "base/files.h"
#include "model/change.h"
#include "project/layout.h"
#include "project/memory.h"
#include "project/rules.h"

#include <fcntl.h>
#include <sys/stat.h>

const char *const vmctl_project_areas[] = { VMCTL_AREA_PROJECT, VMCTL_AREA_REPOSITORY,
                                            VMCTL_AREA_MEMORY, NULL };

const VmctlArea *
vmctl_share_find_area (const VmctlShare *share, const char *name)
{
  if (share != NULL)
    VMCTL_FOREACH (VmctlArea, area, share->areas)
      if (g_str_equal (area->name, name))
        return area;
  return NULL;
}

char *
vmctl_share_to_host (const VmctlShare *share, const char *view_path)
{
  VMCTL_FOREACH (VmctlArea, area, share->areas)
    if (vmctl_path_within (view_path, area->name))
      return g_strconcat (area->host, view_path + strlen (area->name), NULL);
  return NULL;
}

char *
vmctl_share_to_view (const VmctlShare *share, const char *host_path)
{
  VMCTL_FOREACH (VmctlArea, area, share->areas)
    if (vmctl_path_within (host_path, area->host))
      return g_strconcat (area->name, host_path + strlen (area->host), NULL);
  return NULL;
}

/* The device is left out, since its number can change. The time of birth tells apart two folders
 * that had the same inode number. */
char *
vmctl_folder_identity (int fd)
{
  struct statx status = { 0 };

  statx (fd, "", AT_EMPTY_PATH, STATX_INO | STATX_BTIME, &status);
  if (!(status.stx_mask & STATX_BTIME))
    status.stx_btime = (struct statx_timestamp){ 0 };
  return g_strdup_printf ("%llu-%lld.%u", status.stx_ino, status.stx_btime.tv_sec,
                          status.stx_btime.tv_nsec);
}

int
vmctl_area_open (const VmctlArea *area)
{
  /* No guest can put another folder at this place in vmctl's state. */
  if (area != NULL && vmctl_is_in_memory (area->name))
    return open (area->host, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);

  vmctl_autofd int fd = area != NULL ? vmctl_open_real_dir (area->host) : -1;
  g_autofree char *identity = vmctl_folder_identity (fd);

  return fd >= 0 && g_str_equal (identity, area->identity) ? g_steal_fd (&fd) : -1;
}

int
vmctl_share_open_work (const char *dir, const VmctlShare *share, const VmctlArea *area)
{
  g_autofree char *copy = vmctl_path (dir, VMCTL_SHARE_COPY, area->name);

  return share->mode == VMCTL_SHARE_REVIEW && g_strv_contains (vmctl_project_areas, area->name)
             ? open (copy, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)
             : vmctl_area_open (area);
}

static char *
relative_to (const char *folder, const char *path)
{
  g_autofree char *common = g_strdup (folder);
  GString *way = g_string_new (NULL);

  while (!vmctl_path_within (path, common) && vmctl_path_go_up (common))
    g_string_append (way, way->len > 0 ? "/.." : "..");
  return g_string_free (
      g_string_append (way, vmctl_path_within (path, common) ? path + strlen (common) : path),
      FALSE);
}

char *
vmctl_share_show_path (const VmctlShare *share, const char *path)
{
  if (vmctl_path_within (path, VMCTL_AREA_PROJECT))
    return g_strdup (strchr (path, '/') != NULL ? strchr (path, '/') + 1 : ".");
  if (vmctl_is_in_memory (path))
    return g_strconcat (VMCTL_MEMORY_PREFIX,
                        strchr (path, '/') != NULL ? strchr (path, '/') + 1 : "", NULL);

  g_autofree char *host = vmctl_share_to_host (share, path);
  const char *whole = host != NULL ? host : path;

  return share->project != NULL && vmctl_path_within (path, VMCTL_AREA_REPOSITORY)
             ? relative_to (share->project, whole)
             : g_strdup (whole);
}

char *
vmctl_share_read_path (const VmctlShare *share, const char *shown, const char *base)
{
  gboolean is_note = g_str_has_prefix (shown, VMCTL_MEMORY_PREFIX);
  g_autofree char *whole = is_note
                               ? g_canonicalize_filename (shown + strlen (VMCTL_MEMORY_PREFIX), "/")
                               : g_canonicalize_filename (shown, base);

  if (!is_note)
    return *shown != '\0' ? vmctl_share_to_view (share, whole) : NULL;
  return vmctl_share_find_area (share, VMCTL_AREA_MEMORY) != NULL
             ? vmctl_path (VMCTL_AREA_MEMORY, whole + 1)
             : NULL;
}

gboolean
vmctl_shares_overlap (const VmctlShare *share, const VmctlShare *other)
{
  for (const char *const *one = vmctl_project_areas; *one != NULL; one++)
    for (const char *const *two = vmctl_project_areas; *two != NULL; two++)
      {
        const VmctlArea *a = vmctl_share_find_area (share, *one);
        const VmctlArea *b = vmctl_share_find_area (other, *two);

        if (a != NULL && b != NULL && (one != two || g_str_equal (*one, VMCTL_AREA_PROJECT))
            && (vmctl_path_within (a->host, b->host) || vmctl_path_within (b->host, a->host)))
          return TRUE;
      }
  return FALSE;
}
