/* The disk behind --cache. */
#include "store/cache.h"

#include "base/error.h"
#include "base/fd.h"
#include "base/files.h"
#include "base/lock.h"
#include "base/program.h"
#include "sandbox/jail.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#define DISK "disk.raw"
#define DAMAGED "damaged.raw"
#define MERGING "merging" /* While this file exists, the disk is half written. */
#define SIZE (G_GINT64_CONSTANT (32) << 30)
#define BASE_IN_JAIL "/base"
#define OVERLAY_IN_JAIL "/overlay"

/* Held while a cache's disk is made, merged into, set aside or removed. */
static int
lock_changes (VmctlStore *store, const char *name, VmctlLockFlags flags, GCancellable *cancellable,
              GError **error)
{
  g_autofree char *path = vmctl_store_lock_path (store, "cache", name, error);

  return path != NULL ? vmctl_lock (path, flags, cancellable, error) : -1;
}

static void
move_aside (VmctlCache *cache)
{
  g_autofree char *disk = vmctl_path (cache->dir, DISK);
  g_autofree char *damaged = vmctl_path (cache->dir, DAMAGED);
  g_autofree char *mark = vmctl_path (cache->dir, MERGING);

  rename (disk, damaged);
  unlink (mark);
  cache->was_damaged = TRUE;
}

static gboolean
make_disk (const char *path, GCancellable *cancellable, GError **error)
{
  g_autofree char *mke2fs = vmctl_find_program ("mke2fs", "e2fsprogs", error);
  g_autofree char *draft = g_strconcat (path, ".new", NULL);

  return mke2fs != NULL && vmctl_write_file (draft, "", 0, error)
         && (truncate (draft, SIZE) == 0 || vmctl_fail_errno (error, "can't make %s", draft))
         && vmctl_run (VMCTL_ARGV (mke2fs, "-q", "-t", "ext4", "-m", "0", "-J", "size=32", "-E",
                                   "lazy_itable_init=1,lazy_journal_init=1", draft),
                       NULL, NULL, cancellable, error)
         && (rename (draft, path) == 0 || vmctl_fail_errno (error, "can't make %s", path));
}

static gboolean
open_base (VmctlCache *cache, GCancellable *cancellable, GError **error)
{
  vmctl_autofd int lock =
      lock_changes (cache->store, cache->name, VMCTL_LOCK_WAIT, cancellable, error);
  g_autofree char *disk = vmctl_path (cache->dir, DISK);
  g_autofree char *mark = vmctl_path (cache->dir, MERGING);
  struct stat status;

  if (lock < 0 || !vmctl_make_dir (cache->dir, error)
      || (cache->use =
              vmctl_lock_dir (cache->dir, VMCTL_LOCK_SHARED | VMCTL_LOCK_WAIT, cancellable, error))
             < 0)
    return FALSE;
  if (stat (disk, &status) == 0
      && (status.st_size != SIZE || g_file_test (mark, G_FILE_TEST_EXISTS)))
    move_aside (cache);
  if (!g_file_test (disk, G_FILE_TEST_EXISTS) && !make_disk (disk, cancellable, error))
    return FALSE;

  /* The folder's time says when it was last used. */
  utimensat (AT_FDCWD, cache->dir, NULL, 0);
  cache->base = open (disk, O_RDONLY | O_CLOEXEC);
  return cache->base >= 0 || vmctl_fail_errno (error, "can't open %s", disk);
}

VmctlCache *
vmctl_cache_open (VmctlStore *store, const char *name, const char *session_dir,
                  GCancellable *cancellable, GError **error)
{
  g_autoptr (VmctlCache) cache = g_new (VmctlCache, 1);
  g_autofree char *size = g_strdup_printf ("%" G_GINT64_FORMAT, SIZE);

  *cache = (VmctlCache){ store,
                         g_strdup (name),
                         vmctl_path (store->data, "caches", name),
                         vmctl_path (session_dir, VMCTL_SESSION_CACHE),
                         -1,
                         -1,
                         -1 };
  if (!open_base (cache, cancellable, error)
      || !vmctl_run (VMCTL_ARGV ("/usr/bin/qemu-img", "create", "-q", "-u", "-f", "qcow2", "-F",
                                 "raw", "-b", BASE_IN_JAIL, cache->overlay_path, size),
                     NULL, NULL, cancellable, error))
    return NULL;
  cache->overlay = open (cache->overlay_path, O_RDWR | O_CLOEXEC);
  return cache->overlay >= 0 ? g_steal_pointer (&cache)
                             : vmctl_fail_errno_null (error, "can't open %s", cache->overlay_path);
}

/* Whether @disk is still the file that was opened: another session may have set that aside. */
static gboolean
is_in_place (const VmctlCache *cache, const char *disk)
{
  struct stat ours;
  struct stat named;

  return fstat (cache->base, &ours) == 0 && stat (disk, &named) == 0 && ours.st_ino == named.st_ino;
}

void
vmctl_cache_set_aside (VmctlCache *cache)
{
  vmctl_autofd int lock = lock_changes (cache->store, cache->name, VMCTL_LOCK_WAIT, NULL, NULL);
  g_autofree char *disk = vmctl_path (cache->dir, DISK);

  if (lock >= 0 && is_in_place (cache, disk))
    move_aside (cache);
}

gboolean
vmctl_cache_save (VmctlCache *cache, GError **error)
{
  vmctl_autofd int lock = lock_changes (cache->store, cache->name, VMCTL_LOCK_WAIT, NULL, error);
  g_autofree char *disk = vmctl_path (cache->dir, DISK);
  g_autofree char *mark = vmctl_path (cache->dir, MERGING);
  g_autoptr (VmctlJail) jail = vmctl_jail_new ("merging it");
  struct stat written = { 0 };

  vmctl_close (&cache->use);
  fstat (cache->overlay, &written);
  if (lock < 0
      || !vmctl_store_check_space (cache->store, written.st_size + VMCTL_SPACE_RESERVE, "keep them",
                                   error))
    return FALSE;
  if (vmctl_lock_dir_is_held (cache->dir) || !is_in_place (cache, disk))
    return vmctl_fail (error, BUSY, "another session is using it");
  vmctl_jail_add (jail, "--bind", cache->overlay_path, OVERLAY_IN_JAIL, "--bind", disk,
                  BASE_IN_JAIL, NULL);
  return vmctl_write_file (mark, "1", -1, error)
         && vmctl_jail_start (jail,
                              VMCTL_ARGV ("/usr/bin/qemu-img", "commit", "-q", "-d", "-f", "qcow2",
                                          "-t", "writeback", OVERLAY_IN_JAIL),
                              error)
         && vmctl_jail_wait (jail, VMCTL_NO_DEADLINE, NULL, error)
         && vmctl_remove_file (mark, error);
}

void
vmctl_cache_free (VmctlCache *cache)
{
  unlink (cache->overlay_path);
  vmctl_close (&cache->overlay);
  vmctl_close (&cache->base);
  vmctl_close (&cache->use);
  g_free (cache->overlay_path);
  g_free (cache->dir);
  g_free (cache->name);
  g_free (cache);
}

gint64
vmctl_cache_prune (VmctlStore *store, const char *agent, gint64 seconds)
{
  g_autofree char *caches = vmctl_path (store->data, "caches");
  g_autofree char *prefix = agent != NULL ? g_strconcat (agent, "+", NULL) : g_strdup ("");
  g_auto (GStrv) names = vmctl_list_dir (caches, "");
  gint64 freed = 0;

  for (GStrv name = names; *name != NULL; name++)
    {
      g_autofree char *dir = vmctl_path (caches, *name);
      struct stat status;

      if (!g_str_has_prefix (*name, prefix) || stat (dir, &status) < 0
          || g_get_real_time () / G_USEC_PER_SEC - status.st_mtime < seconds)
        continue;

      vmctl_autofd int lock = lock_changes (store, *name, 0, NULL, NULL);
      gint64 size = vmctl_dir_usage (dir);

      if (lock >= 0 && !vmctl_lock_dir_is_held (dir) && vmctl_remove_tree (dir, NULL))
        freed += size;
    }
  return freed;
}
