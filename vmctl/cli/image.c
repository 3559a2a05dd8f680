/* Prints what is inside a template or an agent. */
#include "cli/image.h"

#include "cli/format.h"
#include "cli/output.h"

void
image_print (const VmctlType *type, gconstpointer info, const VmctlContents *contents)
{
  g_autoptr (JsonObject) members = vmctl_value_to_json (type, info);

  format_print_members (members);
  VMCTL_FOREACH (VmctlLayerOrigin, layer, contents->layers)
    {
      putchar ('\n');
      output_line ("layer of %s %s%s", vmctl_layer_kinds[layer->kind], OR_DASH (layer->name),
                   layer->edited ? ", edited by hand" : "");
      VMCTL_FOREACH (VmctlFileDigest, file, layer->digests)
        output_line ("  sha256 %s  %s", file->digest, file->name);
      output_each_line (stdout, "  | ",
                        layer->recipe != NULL ? layer->recipe : layer->cloud_config);
    }
  if (contents->installed == NULL)
    return;

  Table *table = table_new ("NAME", "VERSION", NULL);

  VMCTL_FOREACH (VmctlInstalled, package, contents->installed)
    table_add (table, package->name, package->version);
  puts ("\ninstalled packages");
  table_print (table);
}
