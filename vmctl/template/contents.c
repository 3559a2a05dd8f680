/* What is inside an image. */
#include "template/contents.h"

#include "base/files.h"
#include "base/json.h"
#include "base/program.h"
#include "evidence/disk.h"
#include "store/scratch.h"

#define MAX_LIST_SIZE (64 << 20)

/* From outside, since an agent's cloud-init or an edit may have installed more. */
static GString *
read_status (VmctlStore *store, VmctlLayer *layer, GCancellable *cancellable)
{
  g_autoptr (VmctlScratch) stage = vmctl_scratch_new (store, g_get_tmp_dir (), NULL);

  if (stage == NULL)
    return NULL;

  g_autofree char *item = vmctl_path (stage->path, "item");

  return vmctl_disk_copy (&(VmctlDisk){ store, layer->parent, layer->dir, .engine = "ext4" },
                          "/var/lib/dpkg/status", stage->path, cancellable, NULL)
                 && !g_file_test (item, G_FILE_TEST_IS_SYMLINK)
             ? vmctl_read_file (item, MAX_LIST_SIZE, NULL)
             : NULL;
}

static JsonArray *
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
  JsonArray *packages = json_array_new ();

  for (g_regex_match (entry, text->str, 0, &match); g_match_info_matches (match);
       g_match_info_next (match, NULL))
    {
      g_auto (GStrv) parts = g_match_info_fetch_all (match);
      JsonObject *package = vmctl_json_new ("name", parts[1]);

      vmctl_json_set_bytes (package, "version", parts[2]);
      json_array_add_object_element (packages, package);
    }
  return packages;
}

void
vmctl_contents_describe (VmctlStore *store, VmctlLayer *top, JsonObject *object,
                         GCancellable *cancellable)
{
  JsonArray *layers = json_array_new ();

  for (const VmctlLayer *layer = top; layer != NULL; layer = layer->parent)
    {
      JsonObject *shown = vmctl_json_new ("kind", vmctl_layer_kind (layer));

      vmctl_json_set_bytes (shown, "name", vmctl_layer_owner (layer));
      vmctl_json_copy (shown, layer->facts,
                       VMCTL_ARGV ("edited", "recipe", "cloud_config", "digests"));
      json_array_add_object_element (layers, shown);
    }
  json_object_set_array_member (object, "layers", layers);
  json_object_set_array_member (object, "installed",
                                top != NULL ? list_installed (store, top, cancellable) : NULL);
}
