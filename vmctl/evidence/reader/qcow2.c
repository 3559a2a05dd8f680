/* Finds out which clusters a qcow2 file holds itself. */
#include "base/program.h"
#include "evidence/reader/reader.h"

#define MAX_DISK (G_GUINT64_CONSTANT (1) << 44)

void
qcow2_mark_written (GByteArray *written, const char *path)
{
  g_autofree char *name = g_strdup_printf (WITHOUT_BACKING ("%s"), path);
  g_autofree char *text =
      vmctl_run_for_output (VMCTL_ARGV ("/usr/bin/qemu-img", "map", "--output=json", name), NULL);
  g_autoptr (JsonNode) map =
      text != NULL ? vmctl_json_parse_value (text, strlen (text), NULL) : NULL;
  g_autoptr (GPtrArray) extents =
      map != NULL && JSON_NODE_HOLDS_ARRAY (map)
          ? vmctl_list_from_json (&vmctl_extent_type, json_node_get_array (map), NULL)
          : NULL;

  if (extents == NULL)
    reader_fail (VMCTL_READER_FAILED, "its qcow2 file is damaged");
  VMCTL_FOREACH (VmctlExtent, extent, extents)
    {
      guint64 end = extent->start + extent->length;
      guint known = written->len;

      if (end > MAX_DISK)
        reader_fail (VMCTL_READER_FAILED, "its qcow2 file claims an impossible size");
      g_byte_array_set_size (written, MAX (known, (guint) (end / CLUSTER_SIZE / 8 + 1)));
      memset (written->data + known, 0, written->len - known);
      for (guint64 cluster = extent->start / CLUSTER_SIZE;
           extent->present && cluster * CLUSTER_SIZE < end; cluster++)
        written->data[cluster / 8] |= (guint8) (1 << cluster % 8);
    }
}
