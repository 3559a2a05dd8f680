/* Hiding must not change what git records. So where git tracks a hidden file, the guest gets git's
 * version as a substitute, which it could read from the repository anyway. */
#include "base/files.h"
#include "project/git/checkouts.h"
#include "project/view/view.h"

#define LFS_POINTER "\\Aversion https://git-lfs\\S+\\noid sha256:(\\w\\w)(\\w\\w)(\\w{60})\\n"
#define MAX_LFS_POINTER 1024

static GBytes *
with_returns (GBytes *blob)
{
  gsize size = 0;
  const char *text = g_bytes_get_data (blob, &size);
  GString *converted = g_string_sized_new (size);

  for (gsize i = 0; i < size; i++)
    g_string_append_len (text[i] == '\n' ? g_string_append_c (converted, '\r') : converted,
                         text + i, 1);
  return g_string_free_to_bytes (converted);
}

/* The file that @blob points at in the store of LFS; NULL unless the guest can read that. */
static GBytes *
read_from_lfs (VmctlView *view, const char *folder, GBytes *blob)
{
  gsize size = g_bytes_get_size (blob);
  g_autoptr (GRegex) format = g_regex_new (LFS_POINTER, G_REGEX_RAW, 0, NULL);
  g_autoptr (GMatchInfo) match = NULL;

  if (size == 0 || size > MAX_LFS_POINTER
      || !g_regex_match_full (format, g_bytes_get_data (blob, NULL), (gssize) size, 0, 0, &match,
                              NULL))
    return NULL;

  g_autofree char *name = g_match_info_expand_references (match, "\\1/\\2/\\1\\2\\3", NULL);
  g_autofree char *path = vmctl_path (folder, "lfs/objects", name);
  VmctlState now;

  return vmctl_state_read (view->root, path, &now) && S_ISREG (now.mode)
                 && !vmctl_guard_hides_path (view->guard, path)
             ? vmctl_state_bytes (view->root, path, &now, VMCTL_GIT_MAX_BLOB)
             : NULL;
}

/* Git takes a file for modified if its size is not the one in the index. So that size says whether
 * the checkout converted the blob. No filter is run: what git-crypt has encrypted stays so. */
static GBytes *
read_version (VmctlView *view, const VmctlTrackedFile *file)
{
  if (file == NULL || !(S_ISREG (file->now.mode) || S_ISLNK (file->now.mode)))
    return NULL;

  g_autofree char *folder = vmctl_checkouts_common_folder (
      &VMCTL_CHECKOUTS (view->share, VMCTL_JAIL_WORK), file->git_folder);
  g_autoptr (GBytes) blob = vmctl_branches_read_blob (view->branches, folder, &file->now.id);

  if (blob == NULL || S_ISLNK (file->now.mode) || g_bytes_get_size (blob) == file->size)
    return g_steal_pointer (&blob);

  g_autoptr (GBytes) converted = read_from_lfs (view, folder, blob);

  if (converted == NULL)
    converted = with_returns (blob);
  return g_bytes_ref (g_bytes_get_size (converted) == file->size ? converted : blob);
}

GBytes *
vmctl_view_read_committed (VmctlView *view, const char *path)
{
  return read_version (view, vmctl_tracked_find (view->guard->tracked, path));
}

/* The substitute has the time of its making. With that of the host's file, the host's git could
 * take the user's changes for what the guest's git has just looked at. */
static VmctlState
describe (guint32 git_mode, const VmctlState *hosts)
{
  struct timespec now = { .tv_nsec = UTIME_NOW };
  guint32 bits = (S_ISREG (hosts->mode) ? hosts->mode & DEFFILEMODE : 0644) | S_IRUSR;

  if (git_mode & S_IXUSR)
    bits |= (bits & (S_IRUSR | S_IRGRP | S_IROTH)) >> 2;
  return (VmctlState){ S_ISLNK (git_mode) ? S_IFLNK | ACCESSPERMS : S_IFREG | bits, .atime = now,
                       .mtime = now };
}

static void
mark (VmctlShadow *shadow, const VmctlState *hosts, const VmctlTrackedFile *file)
{
  *shadow = (VmctlShadow){ *hosts, .is_committed = TRUE, .users = file->users.id };
}

gboolean
vmctl_view_show_committed (VmctlView *view, const char *path)
{
  const VmctlTrackedFile *file = vmctl_tracked_find (view->guard->tracked, path);
  GBytes *version = read_version (view, file);
  g_auto (VmctlContent) content =
      version != NULL ? vmctl_content_of_bytes (version) : VMCTL_NO_CONTENT;
  VmctlState hosts;

  if (version == NULL || !vmctl_state_read (view->root, path, &hosts) || S_ISDIR (hosts.mode))
    return FALSE;

  VmctlState state = describe (file->now.mode, &hosts);
  VmctlShadow *shadow = vmctl_shadows_put (view->shadows, path, &hosts, &state, &content);

  if (shadow != NULL)
    mark (shadow, &hosts, file);
  return shadow != NULL;
}

/* As any working file, the substitute stays as it is when the guest changes only the index. */
gboolean
vmctl_view_renew_committed (VmctlView *view, const char *path)
{
  const VmctlShadow *shadow = vmctl_shadows_find (view->shadows, path);
  const VmctlTrackedFile *file = vmctl_tracked_find (view->guard->tracked, path);
  VmctlState hosts;

  if (file != NULL && vmctl_git_id_equal (&shadow->users, &file->users.id)
      && vmctl_state_read (view->root, path, &hosts)
      && vmctl_state_untouched (&shadow->hosts, &hosts))
    return TRUE;
  if (vmctl_guard_hides_path (view->guard, path) && vmctl_view_show_committed (view, path))
    return TRUE;
  vmctl_shadows_drop (view->shadows, path, FALSE);
  return FALSE;
}

/* Whether the file at @place, which is as @own says, is git's version, or missing as that is. */
static gboolean
follows_index (VmctlView *view, const VmctlTrackedFile *file, const char *place,
               const VmctlState *own)
{
  if (file->now.mode != vmctl_git_mode (own->mode) || own->mode == 0)
    return file->now.mode == 0 && own->mode == 0;

  g_autoptr (GBytes) content = vmctl_state_bytes (view->root, place, own, VMCTL_GIT_MAX_BLOB);
  VmctlGitBlobs blobs = vmctl_git_blobs_of (own->mode, content, file->now.id.size);

  if (content == NULL || vmctl_git_blobs_have (&blobs, &file->now.id))
    return content != NULL;

  g_autoptr (GBytes) version = read_version (view, file);

  return version != NULL && g_bytes_equal (version, content);
}

/* An edit that was held stays so when the guest stages it. */
gboolean
vmctl_view_keep_as_committed (VmctlView *view, const char *path, const VmctlState *own,
                              gboolean is_as_found)
{
  const VmctlTrackedFile *file = vmctl_tracked_find (view->guard->tracked, path);
  VmctlShadow *shadow = vmctl_shadows_find (view->shadows, path);
  g_autofree char *place = vmctl_shadow_place (path);
  gboolean is_edit = shadow->was_reported && !shadow->is_by_git;
  VmctlState hosts;

  if (file == NULL || !(is_as_found || (!is_edit && follows_index (view, file, place, own)))
      || !vmctl_state_read (view->root, path, &hosts))
    return FALSE;
  vmctl_recorder_retire (view->recorder, place);
  mark (shadow, &hosts, file);
  return TRUE;
}

/* Git holds the index's lock for as long as it changes working files. */
static gboolean
is_checking_out (VmctlView *view, const char *path)
{
  g_autofree char *top = vmctl_branches_find_top (view->branches, path);
  g_autofree char *git_folder =
      top != NULL
          ? vmctl_checkouts_git_folder (&VMCTL_CHECKOUTS (view->share, VMCTL_JAIL_WORK), top)
          : NULL;
  g_autofree char *lock = top != NULL ? vmctl_path (git_folder, "index.lock") : NULL;
  g_autofree char *place = lock != NULL ? vmctl_shadows_locate (view->shadows, lock) : NULL;
  VmctlState now;

  return place != NULL && vmctl_state_read (view->root, place, &now) && now.mode != 0
         && vmctl_recorder_left (view->recorder, place, &now) != NULL;
}

/* A checkout removes a file before it writes it anew, and writes the index last. */
gboolean
vmctl_view_postpone (VmctlView *view, const char *path, const VmctlState *own)
{
  VmctlShadow *shadow = vmctl_shadows_find (view->shadows, path);
  gboolean is_passing = (own->mode == 0 || shadow->is_committed) && is_checking_out (view, path);

  shadow->is_by_git = is_passing && (shadow->is_by_git || own->mode == 0);
  if (is_passing)
    g_hash_table_add (view->postponed, g_strdup (path));
  return is_passing;
}

void
vmctl_view_end_checkout (VmctlView *view, const char *changed)
{
  if (g_hash_table_size (view->postponed) == 0
      || !(g_str_has_suffix (changed, "/index") || g_str_has_suffix (changed, "/index.lock")))
    return;
  VMCTL_FOREACH_PAIR (path, unused, view->postponed)
    g_queue_push_tail (&view->unsettled, path);
  g_hash_table_steal_all (view->postponed);
}
