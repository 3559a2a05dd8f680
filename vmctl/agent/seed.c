/* The seed, an ISO 9660 image. */
#include "agent/seed.h"

#include "base/crypto.h"
#include "base/error.h"
#include "base/files.h"
#include "base/program.h"

#include <stdint.h>
#include <sys/stat.h>

#define LIBISOFS_WITHOUT_LIBBURN
#include <libisofs/libisofs.h>

#define SECTOR 2048

/* What runs before a snapshot is saved, or in a session. */
#define SNAPSHOT_SCRIPTS                                                                           \
  VMCTL_ARGV ("cloud-init/settle", "cloud-init/survey", "cloud-init/lend-programs",                \
              "cloud-init/start-containers", "cloud-init/furnish-container",                       \
              "cloud-init/ssh-login")

G_DEFINE_AUTOPTR_CLEANUP_FUNC (IsoImage, iso_image_unref)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (IsoWriteOpts, iso_write_opts_free)

static gboolean
check (int status, GError **error)
{
  return status >= 0
         || vmctl_fail (error, FAILED, "can't make the seed disk: %s", iso_error_to_msg (status));
}

static gboolean
add_bytes (IsoDir *dir, const char *name, const char *data, gsize size, GError **error)
{
  IsoStream *stream = NULL;
  IsoFile *file = NULL;

  if (!check (iso_memory_stream_new (g_memdup2 (data, size), size, &stream), error)
      || !check (iso_tree_add_new_file (dir, name, stream, &file), error))
    return FALSE;
  iso_node_set_permissions ((IsoNode *) file, 0755);
  return TRUE;
}

/* Takes @path. */
static gboolean
add_file (IsoDir *dir, char *path, GError **error)
{
  g_autofree char *owned = path;
  g_autofree char *name = g_path_get_basename (owned);
  g_autoptr (GString) content = vmctl_read_file (owned, G_MAXINT, error);

  return content != NULL && add_bytes (dir, name, content->str, content->len, error);
}

static gboolean
fill (IsoDir *root, const char *instance_id, const char *user_data, GError **error)
{
  g_autofree char *meta_data = g_strdup_printf ("instance-id: vmctl-%s\n", instance_id);
  IsoDir *programs = NULL;

  if (!check (iso_tree_add_new_dir (root, "vmctl", &programs), error)
      || !add_file (programs, vmctl_helper_path ("vmctl-guest"), error)
      || !add_file (programs, vmctl_helper_path ("vmctl-sshd.so"), error))
    return FALSE;
  for (const char *const *name = SNAPSHOT_SCRIPTS; user_data == NULL && *name != NULL; name++)
    if (!add_file (programs, vmctl_data_path (*name), error))
      return FALSE;
  if (user_data == NULL)
    return TRUE;
  return add_file (programs, vmctl_data_path ("cloud-init/await-provisioning"), error)
         && add_file (root, vmctl_data_path ("cloud-init/vendor-data"), error)
         && add_bytes (root, "meta-data", meta_data, strlen (meta_data), error)
         && add_bytes (root, "user-data", user_data, strlen (user_data), error);
}

static gboolean
write_image (IsoImage *image, const char *path, GError **error)
{
  g_autoptr (IsoWriteOpts) options = NULL;
  struct burn_source *source = NULL;

  if (!check (iso_write_opts_new (&options, 0), error)
      || !check (iso_write_opts_set_rockridge (options, 1), error)
      || !check (iso_image_create_burn_source (image, options, &source), error))
    return FALSE;

  g_autoptr (GString) bytes = g_string_new (NULL);
  guchar sector[SECTOR];

  while (source->read_xt (source, sector, SECTOR) == SECTOR)
    g_string_append_len (bytes, (const char *) sector, SECTOR);
  source->free_data (source);
  free (source);
  return vmctl_write_file (path, bytes->str, (gssize) bytes->len, error);
}

gboolean
vmctl_seed_write (const char *path, const char *instance_id, const char *user_data, GError **error)
{
  static gsize is_started;
  g_autoptr (IsoImage) image = NULL;

  if (g_once_init_enter (&is_started))
    {
      /* The flag leaves the program's locale alone. */
      iso_init_with_flag (1);
      iso_set_msgs_severities ((char *) "NEVER", (char *) "NEVER", (char *) "");
      g_once_init_leave (&is_started, TRUE);
    }
  return check (iso_image_new ("cidata", &image), error)
         && fill (iso_image_get_root (image), instance_id, user_data, error)
         && write_image (image, path, error);
}

char *
vmctl_seed_digest (GError **error)
{
  g_autofree char *guest_path = vmctl_helper_path ("vmctl-guest");
  g_autofree char *library_path = vmctl_helper_path ("vmctl-sshd.so");
  g_autofree char *guest = vmctl_digest_file (guest_path, error);
  g_autofree char *library = guest != NULL ? vmctl_digest_file (library_path, error) : NULL;
  char *all = library != NULL ? vmctl_digest_strings (guest, library, NULL) : NULL;

  for (const char *const *name = SNAPSHOT_SCRIPTS; all != NULL && *name != NULL; name++)
    {
      g_autofree char *before = all;
      g_autofree char *path = vmctl_data_path (*name);
      g_autofree char *script = vmctl_digest_file (path, error);

      all = script != NULL ? vmctl_digest_strings (before, script, NULL) : NULL;
    }
  return all;
}
