/* The quick engine: libext2fs reads both disks through qemu-nbd. Whatever the session did not write
 * comes from the clean disk, through one cache, so that the metadata they share is fetched once. */
#include "base/program.h"
#include "evidence/reader/ext4.h"
#include "evidence/reader/reader.h"

#include <libnbd.h>

#define LINE 16384u
#define LINES 8192u
#define MAX_REQUEST (4u << 20)

typedef struct
{
  guint64 key; /* Which disk and offset the bytes are from; 0 while the line is empty. */
  char *bytes;
} Line;

typedef struct
{
  struct nbd_handle *servers[2]; /* The clean disk, and the session's layer alone. */
  VmctlBytes written;
  Line lines[LINES];
} Blocks;

typedef struct
{
  Blocks *blocks;
  gboolean is_session;
} Disk;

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

/* FALSE beyond the disk's end, or if the image is damaged. */
static gboolean
read_disk (guint64 offset, char *bytes, gsize size, gpointer data)
{
  const Disk *disk = data;
  Blocks *blocks = disk->blocks;

  for (gsize done = 0, length = 0; done < size; done += length, offset += length)
    {
      gboolean from_layer = disk->is_session && written_overlaps (blocks->written, offset, 1);

      if (size <= LINE)
        {
          length = MIN (size - done, LINE - offset % LINE);
          if (!read_cached (blocks, from_layer, offset, bytes + done, length))
            return FALSE;
          continue;
        }
      length = CLUSTER_SIZE - offset % CLUSTER_SIZE;
      while (length < MIN (size - done, MAX_REQUEST)
             && from_layer
                    == (disk->is_session && written_overlaps (blocks->written, offset + length, 1)))
        length += CLUSTER_SIZE;
      length = MIN (length, size - done);
      if (nbd_pread (blocks->servers[from_layer], bytes + done, length, offset, 0) < 0)
        return FALSE;
    }
  return TRUE;
}

/* Ends the program at once, so that nothing read after an inconsistency is passed on. */
static void
give_up (const char *problem)
{
  reader_fail (VMCTL_READER_UNFIT, "%s", problem);
}

VmctlMaybe
ext4_engine_run (WalkJob job, const char *clean)
{
  GThread *starts[] = { g_thread_new ("clean", serve, (gpointer) clean),
                        g_thread_new ("layer", serve, (gpointer) WITHOUT_BACKING (READER_DISK)) };
  g_autoptr (GByteArray) written = g_byte_array_new ();
  g_autofree Blocks *blocks = g_new0 (Blocks, 1);
  Disk disks[] = { { blocks, FALSE }, { blocks, TRUE } };
  VmctlMaybe unowned = { 0 };

  qcow2_mark_written (written, READER_DISK);
  job.written = blocks->written = (VmctlBytes){ (const char *) written->data, written->len };
  for (int i = 0; i < 2; i++)
    blocks->servers[i] = g_thread_join (starts[i]);
  reader_limit_memory ();

  Tree *before = ext4_tree_open (read_disk, &disks[0], give_up);
  Tree *after = ext4_tree_open (read_disk, &disks[1], give_up);

  walk_run (&job, before, after);
  if (job.copy == NULL)
    unowned = VMCTL_SOME (ext4_tree_count_unowned (after, before, job.written));
  ext4_tree_free (before);
  ext4_tree_free (after);
  for (guint i = 0; i < LINES; i++)
    g_free (blocks->lines[i].bytes);
  nbd_close (blocks->servers[0]);
  nbd_close (blocks->servers[1]);
  return unowned;
}
