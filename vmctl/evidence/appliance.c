/* Builds libguestfs's appliance. A host may have no kernel that its users can read, so the
 * template's kernel is used. The jail that builds the appliance sees no session, and the jail that
 * reads a session can't write the appliance, so no disk can poison the reading of the next. */
#include "evidence/appliance.h"

#include "base/error.h"
#include "base/fd.h"
#include "base/files.h"
#include "base/lock.h"
#include "base/program.h"
#include "evidence/disk.h"

#include <glib/gstdio.h>

#define RECIPE "/usr/lib/x86_64-linux-gnu/guestfs/supermin.d"
#define BUILD_SECONDS 900
#define HOST_MODULES "/usr/lib/modules"

static gboolean
fetch_modules (VmctlStore *store, VmctlLayer *template, const char *dir, const char *modules,
               GCancellable *cancellable, GError **error)
{
  g_autofree char *item = vmctl_path (dir, "item");

  return g_file_test (modules, G_FILE_TEST_IS_DIR)
         || (vmctl_remove_tree (item, error)
             && vmctl_disk_copy (&(VmctlDisk){ store, template, template->dir, VMCTL_ENGINE_EXT4 },
                                 "/lib/modules", dir, cancellable, error)
             && (g_rename (item, modules) == 0
                 || vmctl_fail_errno (error, "can't make %s", modules)));
}

/* A kernel's image has its version in plain text. */
static char *
find_version (const char *kernel, const char *modules, GError **error)
{
  g_autoptr (GMappedFile) image = g_mapped_file_new (kernel, FALSE, error);
  g_auto (GStrv) versions = vmctl_list_dir (modules, "");

  if (image == NULL)
    return NULL;
  for (GStrv version = versions; *version != NULL && g_mapped_file_get_length (image) > 0;
       version++)
    if (memmem (g_mapped_file_get_contents (image), g_mapped_file_get_length (image), *version,
                strlen (*version))
        != NULL)
      return g_strdup (*version);
  return vmctl_fail_null (error, NOT_FOUND, "the template has no modules for its kernel");
}

/* supermin needs a /lib/modules. Where the host has none, nothing can be mounted there until the
 * folder above is rebuilt from its entries. */
static void
add_modules (VmctlJail *jail, const char *modules)
{
  g_autoptr (GDir) entries =
      g_file_test (HOST_MODULES, G_FILE_TEST_IS_DIR) ? NULL : g_dir_open ("/usr/lib", 0, NULL);

  if (entries != NULL)
    vmctl_jail_add (jail, "--perms", "0755", "--tmpfs", "/usr/lib", NULL);
  for (const char *name = NULL; entries != NULL && (name = g_dir_read_name (entries)) != NULL;)
    {
      g_autofree char *path = vmctl_path ("/usr/lib", name);
      g_autofree char *target = g_file_read_link (path, NULL);

      vmctl_jail_add (jail, target != NULL ? "--symlink" : "--ro-bind",
                      target != NULL ? target : path, path, NULL);
    }
  vmctl_jail_add (jail, "--ro-bind", modules, HOST_MODULES, NULL);
}

/* In a jail, root's files seem to belong to another user, and supermin copies that owner. A set-id
 * program would then give up root in the appliance, so the jail gets a plain copy of @path. */
static void
drop_set_id (VmctlJail *jail, const char *path)
{
  g_autoptr (GString) program = vmctl_read_file (path, G_MAXINT, NULL);

  if (program == NULL)
    return;
  vmctl_jail_add (jail, "--perms", "0755", NULL);
  vmctl_jail_add_file (jail, path, program->str, (gssize) program->len);
}

static gboolean
build (const char *kernel, const char *dir, const char *modules, GCancellable *cancellable,
       GError **error)
{
  g_autofree char *supermin = vmctl_find_program ("supermin", "libguestfs0", error);
  g_autofree char *version = supermin != NULL ? find_version (kernel, modules, error) : NULL;

  if (version == NULL)
    return FALSE;

  g_autoptr (VmctlJail) jail = vmctl_jail_new ("building libguestfs's appliance");
  g_autofree char *own_modules = vmctl_path ("/lib/modules", version);

  add_modules (jail, modules);
  drop_set_id (jail, "/usr/bin/mount");
  drop_set_id (jail, "/usr/bin/umount");

  vmctl_jail_add (jail, "--ro-bind", "/etc", "/etc", "--ro-bind", "/var/lib/dpkg", "/var/lib/dpkg",
                  "--tmpfs", "/tmp", "--dir", "/sys", "--dir", "/run", "--symlink", "/tmp",
                  "/var/tmp", "--bind", dir, "/appliance", "--ro-bind", kernel, "/kernel", NULL);
  vmctl_jail_add (jail, "--setenv", "PATH", "/usr/sbin:/usr/bin", "--setenv", "SUPERMIN_KERNEL",
                  "/kernel", "--setenv", "SUPERMIN_KERNEL_VERSION", version, "--setenv",
                  "SUPERMIN_MODULES", own_modules, NULL);
  return vmctl_jail_start (jail,
                           VMCTL_ARGV (supermin, "--build", "--if-newer", "--copy-kernel",
                                       "--format", "ext2", RECIPE, "-o", "/appliance/built"),
                           error)
         && vmctl_jail_wait (jail, vmctl_deadline (BUILD_SECONDS), cancellable, error);
}

static char *
find_host_kernel (GError **error)
{
  g_auto (GStrv) versions = vmctl_list_dir (HOST_MODULES, "");

  for (guint i = g_strv_length (versions); i-- > 0;)
    {
      g_autofree char *path = g_strconcat ("/boot/vmlinuz-", versions[i], NULL);

      if (access (path, R_OK) == 0)
        return g_steal_pointer (&path);
    }
  return vmctl_fail_null (error, NOT_FOUND,
                          "libguestfs needs a kernel, and there is no template yet, and none in "
                          "/boot that you can read\nMake one readable: sudo chmod +r "
                          "/boot/vmlinuz-*\nWhere there is none, install a linux-image package.");
}

gboolean
vmctl_appliance_furnish (VmctlJail *jail, VmctlStore *store, VmctlLayer *template, gboolean kvm,
                         GCancellable *cancellable, GError **error)
{
  g_autofree char *kernel =
      template != NULL ? vmctl_layer_file (template, "kernel") : find_host_kernel (error);
  g_autofree char *dir = vmctl_path (template != NULL ? template->dir : store->cache, "appliance");
  g_autofree char *modules =
      template != NULL ? vmctl_path (dir, "modules") : g_strdup (HOST_MODULES);
  g_autofree char *built = vmctl_path (dir, "built");
  g_autofree char *marker = vmctl_path (built, "README.fixed");
  vmctl_autofd int lock = kernel != NULL && vmctl_make_dir (dir, error)
                              ? vmctl_lock_dir (dir, VMCTL_LOCK_WAIT, cancellable, error)
                              : -1;
  gboolean is_first = !g_file_test (marker, G_FILE_TEST_EXISTS);

  if (lock < 0)
    return FALSE;
  if (is_first)
    vmctl_step (&store->progress, "Building libguestfs's appliance, once");
  vmctl_jail_add (jail, "--ro-bind", built, VMCTL_APPLIANCE_IN_JAIL, "--symlink", "/tmp",
                  "/var/tmp", NULL);
  if (kvm)
    vmctl_jail_add (jail, "--dev-bind-try", "/dev/kvm", "/dev/kvm", NULL);

  /* The marker tells libguestfs that the appliance is ready, and needs no building. */
  gboolean ready =
      (template == NULL || fetch_modules (store, template, dir, modules, cancellable, error))
      && build (kernel, dir, modules, cancellable, error)
      && vmctl_write_file (marker, "", 0, error);

  if (is_first)
    vmctl_step_done (&store->progress);
  return ready;
}
