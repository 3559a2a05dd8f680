/* Whether a layer's files are still those that were sealed. */
#include "store/layer-digests.h"

#include "base/crypto.h"
#include "base/error.h"
#include "base/files.h"
#include "base/json.h"
#include "base/lock.h"

#include <sys/stat.h>

/* The files' sizes and times when they were last found whole. Only a cache. */
#define STAMP_FILE "verified"

/* The time that nobody can put back also moves with each new hard link, as a backup may make. So
 * it counts only for a snapshot, which is quick to read again. */
static char *
make_stamp (VmctlLayer *layer)
{
  JsonObject *digests = vmctl_json_object (layer->facts, "digests");
  g_autoptr (GList) names = json_object_get_members (digests);
  GString *stamp = g_string_new (NULL);

  for (GList *name = names; name != NULL; name = name->next)
    {
      g_autofree char *path = vmctl_layer_file (layer, name->data);
      struct stat status = { 0 };

      stat (path, &status);

      struct timespec time =
          g_str_equal (vmctl_layer_kind (layer), "snapshot") ? status.st_ctim : status.st_mtim;

      g_string_append_printf (stamp, "%ld %ld.%09ld\n", status.st_size, time.tv_sec, time.tv_nsec);
    }
  return g_string_free (stamp, FALSE);
}

gboolean
vmctl_layer_record_digests (VmctlLayer *layer, GError **error)
{
  g_auto (GStrv) names = vmctl_list_dir (layer->dir, "");
  g_autofree char *stamp_path = vmctl_layer_file (layer, STAMP_FILE);
  JsonObject *digests = json_object_new ();

  json_object_set_object_member (layer->facts, "digests", digests);
  for (GStrv name = names; *name != NULL; name++)
    {
      g_autofree char *path = vmctl_layer_file (layer, *name);
      g_autofree char *digest = vmctl_digest_file (path, error);

      if (digest == NULL)
        return FALSE;
      if (!g_str_equal (*name, VMCTL_LOCK_NAME))
        json_object_set_string_member (digests, *name, digest);
    }

  g_autofree char *stamp = make_stamp (layer);

  return vmctl_write_file (stamp_path, stamp, -1, error);
}

gboolean
vmctl_layer_verify (VmctlLayer *layer, gboolean thorough, GError **error)
{
  JsonObject *digests = vmctl_json_object (layer->facts, "digests");

  if (digests == NULL)
    return vmctl_fail (error, INVALID_DATA, "%s has no record of its digests", layer->dir);

  g_autoptr (GList) names = json_object_get_members (digests);
  g_autofree char *stamp_path = vmctl_layer_file (layer, STAMP_FILE);
  g_autofree char *known = vmctl_read_text (stamp_path, NULL);
  g_autofree char *stamp = make_stamp (layer);

  if (!thorough && g_strcmp0 (known, stamp) == 0)
    return TRUE;
  for (GList *name = names; name != NULL; name = name->next)
    {
      g_autofree char *path = vmctl_layer_file (layer, name->data);
      g_autofree char *digest = vmctl_digest_file (path, NULL);

      if (digest == NULL || g_strcmp0 (digest, vmctl_json_string (digests, name->data)) != 0)
        {
          vmctl_remove_file (stamp_path, NULL);
          return vmctl_fail (error, INVALID_DATA, "%s %s", path,
                             digest == NULL ? "can't be read" : "has changed since it was built");
        }
    }
  vmctl_write_file (stamp_path, stamp, -1, NULL);
  return TRUE;
}
