/* What is inside an image. */
#include "template/contents.h"

#include "base/files.h"
#include "evidence/disk.h"
#include "store/scratch.h"

#define MAX_LIST_SIZE (64 << 20)

/* Reads dpkg's list from the disk, since an agent's cloud-init or an edit may have installed more
 * than the template lists. */
static GString *
read_status (VmctlStore *store, VmctlLayer *layer, GCancellable *cancellable)
{
  g_autoptr (VmctlScratch) stage = vmctl_scratch_new (store, g_get_tmp_dir (), NULL);

  if (stage == NULL)
    return NULL;

  g_autofree char *item = vmctl_path (stage->path, "item");

  return vmctl_disk_copy (&(VmctlDisk){ store, layer->parent, layer->dir, VMCTL_ENGINE_EXT4 },
                          "/var/lib/dpkg/status", stage->path, cancellable, NULL)
                 && !g_file_test (item, G_FILE_TEST_IS_SYMLINK)
             ? vmctl_read_file (item, MAX_LIST_SIZE, NULL)
             : NULL;
}

static GPtrArray *
list_installed (VmctlStore *store, VmctlLayer *layer, GCancellable *cancellable)
{
  g_autofree char *listed = vmctl_layer_file (layer, "packages.txt");
  g_autoptr (GString) text = layer->parent != NULL ? read_status (store, layer, cancellable)
                                                   : vmctl_read_file (listed, MAX_LIST_SIZE, NULL);

  if (text == NULL)
    return NULL;

  g_autoptr (GRegex) entry =
      g_regex_new (layer->parent != NULL ? "^Package: (\\S+)\n(?:(?!Status).+\n)*+Status: \\w+ ok "
                                           "installed\n(?:(?!Version).+\n)*+Version: (\\S+)"
                                         : "^([^\\s:]+)\\S*\t(\\S+)",
                   G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
  g_autoptr (GMatchInfo) match = NULL;
  GPtrArray *packages = vmctl_list_new (&vmctl_installed_type);

  for (g_regex_match (entry, text->str, 0, &match); g_match_info_matches (match);
       g_match_info_next (match, NULL))
    {
      g_auto (GStrv) parts = g_match_info_fetch_all (match);

      g_ptr_array_add (packages, vmctl_installed_copy (&(VmctlInstalled){ parts[1], parts[2] }));
    }
  return packages;
}

VmctlContents *
vmctl_contents_describe (VmctlStore *store, VmctlLayer *top, GCancellable *cancellable)
{
  VmctlContents *contents = vmctl_contents_new ();

  for (const VmctlLayer *layer = top; layer != NULL; layer = layer->parent)
    {
      const VmctlLayerFacts *made = layer->made;
      VmctlLayerOrigin origin = { vmctl_layer_kind (layer),
                                  vmctl_layer_owner (layer),
                                  made->edited,
                                  made->recipe,
                                  made->cloud_config,
                                  made->digests };

      g_ptr_array_add (contents->layers, vmctl_layer_origin_copy (&origin));
    }
  contents->installed = top != NULL ? list_installed (store, top, cancellable) : NULL;
  return contents;
}
