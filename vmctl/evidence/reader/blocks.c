/* The bytes of both disks. Whatever the session did not write comes from the clean disk, through
 * one cache, so that the metadata they share is fetched once. */
#include "evidence/reader/blocks.h"

#include "base/program.h"

#include <libnbd.h>

#define LINE 16384u
#define LINES 8192u
#define MAX_REQUEST (4u << 20)
#define MAX_DISK (G_GUINT64_CONSTANT (1) << 44)

typedef struct
{
  guint64 key; /* Which disk and offset the bytes are from; 0 while the line is empty. */
  char *bytes;
} Line;

struct Blocks
{
  struct nbd_handle *servers[2]; /* The clean disk, and the session's layer alone. */
  GByteArray *written;
  Line lines[LINES];
};

/* A hostile QEMU could have written the file's header, so its backing file is ignored. */
static char *
without_backing (const char *path)
{
  return g_strdup_printf ("json:{\"driver\":\"qcow2\",\"backing\":null,\"file\":{\"driver\":"
                          "\"file\",\"locking\":\"off\",\"filename\":\"%s\"}}",
                          path);
}

void
blocks_mark_written (GByteArray *written, const char *path)
{
  g_autofree char *name = without_backing (path);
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

static gpointer
serve (gpointer name)
{
  struct nbd_handle *server = nbd_create ();

  if (server == NULL
      || nbd_connect_systemd_socket_activation (
             server,
             (char **) VMCTL_ARGV ("/usr/bin/qemu-nbd", "--read-only", "--format=qcow2", name))
             < 0)
    reader_fail (VMCTL_READER_FAILED, "qemu-nbd can't open it: %s", nbd_get_error ());
  return server;
}

Blocks *
blocks_open (const char *clean)
{
  Blocks *blocks = g_new0 (Blocks, 1);
  g_autofree char *layer = without_backing (READER_DISK);
  GThread *starts[] = { g_thread_new ("clean", serve, (gpointer) clean),
                        g_thread_new ("layer", serve, layer) };

  blocks->written = g_byte_array_new ();
  blocks_mark_written (blocks->written, READER_DISK);
  for (int i = 0; i < 2; i++)
    blocks->servers[i] = g_thread_join (starts[i]);
  return blocks;
}

void
blocks_free (Blocks *blocks)
{
  for (guint i = 0; i < LINES; i++)
    g_free (blocks->lines[i].bytes);
  nbd_close (blocks->servers[0]);
  nbd_close (blocks->servers[1]);
  g_byte_array_unref (blocks->written);
  g_free (blocks);
}

VmctlBytes
blocks_get_written (Blocks *blocks)
{
  return (VmctlBytes){ (const char *) blocks->written->data, blocks->written->len };
}

static gboolean
read_cached (Blocks *blocks, gboolean from_layer, guint64 offset, char *bytes, gsize size)
{
  guint64 key = offset / LINE * 2 + (guint64) from_layer + 1;
  Line *line = &blocks->lines[(key * G_GUINT64_CONSTANT (0x9e3779b97f4a7c15) >> 32) % LINES];

  if (line->bytes == NULL)
    line->bytes = g_malloc (LINE);
  if (line->key != key)
    line->key =
        nbd_pread (blocks->servers[from_layer], line->bytes, LINE, offset / LINE * LINE, 0) == 0
            ? key
            : 0;
  memcpy (bytes, line->bytes + offset % LINE, size);
  return line->key == key;
}

gboolean
blocks_read (Blocks *blocks, gboolean of_session, guint64 offset, char *bytes, gsize size)
{
  VmctlBytes written = blocks_get_written (blocks);

  for (gsize done = 0, length = 0; done < size; done += length, offset += length)
    {
      gboolean from_layer = of_session && written_overlaps (written, offset, 1);

      if (size <= LINE)
        {
          length = MIN (size - done, LINE - offset % LINE);
          if (!read_cached (blocks, from_layer, offset, bytes + done, length))
            return FALSE;
          continue;
        }
      length = CLUSTER_SIZE - offset % CLUSTER_SIZE;
      while (length < MIN (size - done, MAX_REQUEST)
             && from_layer == (of_session && written_overlaps (written, offset + length, 1)))
        length += CLUSTER_SIZE;
      length = MIN (length, size - done);
      if (nbd_pread (blocks->servers[from_layer], bytes + done, length, offset, 0) < 0)
        return FALSE;
    }
  return TRUE;
}
