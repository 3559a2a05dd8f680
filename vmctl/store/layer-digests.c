/* Whether a layer's files are still those that were sealed. */
#include "store/layer-digests.h"

#include "base/crypto.h"
#include "base/error.h"
#include "base/files.h"

#include <sys/stat.h>

/* The files' sizes and times when they were last found whole. Only a cache. */
#define STAMP_FILE "verified"

/* Nobody can put a file's ctime back, but each new hard link moves it, and backups make those. So
 * ctime counts only for a snapshot, which is quick to read again; other layers go by mtime. */
static char *
make_stamp (VmctlLayer *layer)
{
  GString *stamp = g_string_new (NULL);

  VMCTL_FOREACH (VmctlFileDigest, file, layer->made->digests)
    {
      g_autofree char *path = vmctl_layer_file (layer, file->name);
      struct stat status = { 0 };

      stat (path, &status);

      struct timespec time =
          vmctl_layer_kind (layer) == VMCTL_LAYER_SNAPSHOT ? status.st_ctim : status.st_mtim;

      g_string_append_printf (stamp, "%ld %ld.%09ld\n", status.st_size, time.tv_sec, time.tv_nsec);
    }
  return g_string_free (stamp, FALSE);
}

gboolean
vmctl_layer_note_whole (VmctlLayer *layer, GError **error)
{
  g_autofree char *stamp_path = vmctl_layer_file (layer, STAMP_FILE);
  g_autofree char *stamp = make_stamp (layer);

  return vmctl_write_file (stamp_path, stamp, -1, error);
}

gboolean
vmctl_layer_verify (VmctlLayer *layer, gboolean thorough, GError **error)
{
  if (layer->made->digests == NULL)
    return vmctl_fail (error, INVALID_DATA, "%s has no record of its digests", layer->dir);

  g_autofree char *stamp_path = vmctl_layer_file (layer, STAMP_FILE);
  g_autofree char *known = vmctl_read_text (stamp_path, NULL);
  g_autofree char *stamp = make_stamp (layer);

  if (!thorough && g_strcmp0 (known, stamp) == 0)
    return TRUE;
  VMCTL_FOREACH (VmctlFileDigest, file, layer->made->digests)
    {
      g_autofree char *path = vmctl_layer_file (layer, file->name);
      g_autofree char *digest = vmctl_digest_file (path, NULL);

      if (g_strcmp0 (digest, file->digest) != 0)
        {
          vmctl_remove_file (stamp_path, NULL);
          return vmctl_fail (error, INVALID_DATA, "%s %s", path,
                             digest == NULL ? "can't be read" : "has changed since it was built");
        }
    }
  vmctl_write_file (stamp_path, stamp, -1, NULL);
  return TRUE;
}
