/* Mounts the shared, private and cached folders. */
#include "guest/guest.h"
#include "guest/inside.h"
#include "guest/sysfs.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#define PRIVATE_FOLDERS "/var/lib/vmctl-private"
#define CACHE_DEVICE "/dev/vdc"
#define STAGE "/.vmctl-rehearsal"

/* The user must get through every folder above a mount, such as /root. Those on the device @shared
 * are the host's, and stay as they are. */
static bool
make_way (const char *path, dev_t shared)
{
  char folder[PATH_MAX];
  size_t length = strlen (path);

  for (size_t end = 1; end <= length; end++)
    {
      struct stat status;

      if (path[end] != '/' && path[end] != '\0')
        continue;
      snprintf (folder, sizeof folder, "%.*s", (int) end, path);
      if (mkdir (folder, 0755) == 0 && chown (folder, GUEST_USER_ID, GUEST_USER_ID) < 0)
        return false;
      if (stat (folder, &status) < 0
          || (status.st_dev != shared && !(status.st_mode & S_IXOTH)
              && chmod (folder, status.st_mode | S_IXOTH) < 0))
        return false;
    }
  return true;
}

static bool
try_mount (void *path)
{
  return mount (VMCTL_WIRE_SHARE_TAG, path, "virtiofs", 0, NULL) == 0;
}

static bool
bind_folder (const char *source, const char *path, dev_t shared)
{
  return make_way (path, shared) && mount (source, path, NULL, MS_BIND, NULL) == 0;
}

bool
mounts_add_view (Call *call)
{
  const char *view = vmctl_fields_get (call->fields, "view");

  errno = EINVAL;
  return (view != NULL && make_way (view, 0) && wait_for_devices (try_mount, (void *) view))
         || call_fail (call, "can't mount the project");
}

bool
mounts_remove_view (Call *call)
{
  return umount (vmctl_fields_get (call->fields, "view")) == 0
         || call_fail (call, "can't unmount the view");
}

static bool
has_cache (void *data)
{
  int fd = open (CACHE_DEVICE, O_RDONLY | O_CLOEXEC);

  return fd >= 0 && close (fd) == 0;
}

static bool
cache_had_errors (void)
{
  int fd = open ("/sys/fs/ext4/vdc/errors_count", O_RDONLY | O_CLOEXEC);
  char digit = '0';

  bool is_read = read (fd, &digit, 1) == 1;

  close (fd);
  errno = EUCLEAN;
  return is_read && digit != '0';
}

/* If this fails, the cached folders are on the guest's own disk. */
bool
mounts_add_cache (Call *call)
{
  if (!wait_for_devices (has_cache, NULL) || !make_way (GUEST_CACHE_FOLDERS, 0)
      || mount (CACHE_DEVICE, GUEST_CACHE_FOLDERS, "ext4", MS_NOSUID | MS_NODEV | MS_NOATIME,
                "noinit_itable,no_prefetch_block_bitmaps")
             < 0)
    return call_fail (call, "can't mount the cache");
  if (!cache_had_errors ())
    return true;
  umount (GUEST_CACHE_FOLDERS);
  return call_fail (call, "the cache has had errors");
}

/* The view holds all the shared folders, and each is bound to its place from there. */
bool
mounts_bind_share (Call *call)
{
  const char *view = vmctl_fields_get (call->fields, "view");
  VmctlBytes fields = call->fields;
  const char *area = NULL;
  const char *path = NULL;
  char source[PATH_MAX];
  struct stat shared;

  errno = EINVAL;
  if (view == NULL || stat (view, &shared) < 0)
    return call_fail (call, "can't mount the project");

  while ((area = vmctl_fields_next (&fields, "area")) != NULL
         && (path = vmctl_fields_next (&fields, "path")) != NULL)
    {
      snprintf (source, sizeof source, "%s/%s", view, area);
      if (!bind_folder (source, path, shared.st_dev))
        return call_fail (call, "can't mount %s", path);
    }
  /* These go by a key, since a resume may find more or fewer of them. */
  fields = call->fields;
  while ((path = vmctl_fields_next (&fields, "bound")) != NULL
         && (area = vmctl_fields_next (&fields, "key")) != NULL)
    {
      snprintf (source, sizeof source, PRIVATE_FOLDERS "/%s", area);
      if (!make_way (source, 0) || !bind_folder (source, path, shared.st_dev))
        return call_fail (call, "can't make %s private", path);
    }
  fields = call->fields;
  while ((path = vmctl_fields_next (&fields, "cached")) != NULL
         && (area = vmctl_fields_next (&fields, "key")) != NULL)
    {
      snprintf (source, sizeof source, GUEST_CACHE_FOLDERS "/%s", area);
      if (!make_way (source, 0) || !bind_folder (source, path, shared.st_dev))
        return call_fail (call, "can't put %s in the cache", path);
    }
  fields = call->fields;
  for (unsigned number = 0; (path = vmctl_fields_next (&fields, "private")) != NULL; number++)
    {
      snprintf (source, sizeof source, PRIVATE_FOLDERS "/%u", number);
      if (!make_way (source, 0) || !bind_folder (source, path, shared.st_dev))
        return call_fail (call, "can't make %s private", path);
    }
  return true;
}

/* Mounts the detached @tree at @path. The place of a single file is there already. */
static bool
attach (int tree, const char *path, dev_t shared)
{
  struct stat status;

  return fstat (tree, &status) == 0 && (!S_ISDIR (status.st_mode) || make_way (path, shared))
         && move_mount (tree, "", AT_FDCWD, path, MOVE_MOUNT_F_EMPTY_PATH | MOVE_MOUNT_T_SYMLINKS)
                == 0;
}

/* Mounts the VM's "source", with all that is mounted below it, at "target" in the "container", or
 * in the VM if none is named. */
bool
mounts_graft (Call *call)
{
  const char *container = vmctl_fields_get (call->fields, "container");
  const char *source = vmctl_fields_get (call->fields, "source");
  const char *target = vmctl_fields_get (call->fields, "target");
  struct mount_attr attributes = {
    .attr_set = vmctl_fields_number (call->fields, "read-only") ? MOUNT_ATTR_RDONLY : 0,
    .propagation = MS_SLAVE,
  };
  struct stat shared = { 0 };

  stat (vmctl_fields_get (call->fields, "view"), &shared);

  int tree = open_tree (AT_FDCWD, source, OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_RECURSIVE);
  bool is_there =
      tree >= 0
      && mount_setattr (tree, "", AT_EMPTY_PATH | AT_RECURSIVE, &attributes, sizeof attributes) == 0
      && (container == NULL || inside_visit (container, CLONE_NEWNS));
  bool is_done = (is_there && attach (tree, target, shared.st_dev))
                 || vmctl_fields_number (call->fields, "optional")
                 || call_fail (call, "can't mount %s in the container", target);

  if (is_there && container != NULL)
    inside_leave (CLONE_NEWNS);
  if (tree >= 0)
    close (tree);
  return is_done;
}

/* A remount that changes nothing drops this file system's unused names, so the host can close their
 * descriptors. Dropping the names of every file system also works, but is slower. */
bool
mounts_forget_share (Call *call)
{
  const char *view = vmctl_fields_get (call->fields, "view");

  return mount (NULL, view, NULL, MS_REMOUNT, NULL) == 0
         || write_text ("/proc/sys/vm/drop_caches", "2")
         || call_fail (call, "can't drop unused names");
}

/* Goes through a start's mounts before a snapshot is saved, and undoes them. The snapshot then has
 * the files in "path" and the disk's tables in memory, and under emulation the kernel's code is
 * already translated. */
bool
mounts_rehearse (Call *call)
{
  const char *view = vmctl_fields_get (call->fields, "view");
  VmctlBytes fields = call->fields;
  const char *path = NULL;
  char block[65536];

  while ((path = vmctl_fields_next (&fields, "path")) != NULL)
    {
      int fd = open (path, O_RDONLY | O_CLOEXEC);

      while (read (fd, block, sizeof block) > 0)
        ;
      close (fd);
    }
  if (bind_folder (view, STAGE, 0))
    {
      (void) access (STAGE "/none", F_OK);
      umount (STAGE);
    }
  for (int i = 0; i < 2; i++)
    write_text (STAGE "/file", "text");
  return (unlink (STAGE "/file") == 0 && rmdir (STAGE) == 0) || call_fail (call, "can't rehearse");
}
