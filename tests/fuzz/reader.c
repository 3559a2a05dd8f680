/* A session's disk: the input says which bytes of a small ext4 file system to overwrite, and is
 * also the content of the files that vmctl-disk parses. */
#include "fuzz.h"

#include "base/files.h"
#include "base/program.h"
#include "evidence/reader/ext4.h"
#include "evidence/reader/judge.h"

#define IMAGE_SIZE 65536

static GString *clean;

static gboolean
read_image (guint64 offset, char *bytes, gsize size, gpointer image)
{
  if (offset > IMAGE_SIZE || size > IMAGE_SIZE - offset)
    return FALSE;
  memcpy (bytes, (char *) image + offset, size);
  return TRUE;
}

/* Without checksums, which would stop nearly every input at once. */
static void
make_clean (void)
{
  g_autofree char *dir = g_dir_make_tmp ("vmctl-fuzz-XXXXXX", NULL);
  g_autofree char *image = vmctl_path (dir, "image");
  const char *script = "cd \"$0\"; mkdir -p tree/etc; echo root:x:0 >tree/etc/passwd; seq 900 "
                       ">tree/text; ln -s etc tree/link; "
                       "/sbin/mke2fs -q -t ext4 -O ^has_journal,^metadata_csum,^resize_inode -b "
                       "1024 -N 16 -d tree image 64K && "
                       "/sbin/debugfs -w -R 'ea_set text user.a b' image";

  if (!vmctl_run (VMCTL_ARGV ("sh", "-c", script, dir), NULL, NULL, NULL, NULL)
      || (clean = vmctl_read_file (image, IMAGE_SIZE, NULL)) == NULL)
    abort ();
  vmctl_remove_tree (dir, NULL);
}

/* vmctl must be able to read whatever the describer reports. */
static void
check_report (const VmctlReaderReport *report)
{
  g_autofree char *line = vmctl_value_print (&vmctl_reader_report_type, report);
  g_autoptr (VmctlReaderReport) read =
      vmctl_value_parse (&vmctl_reader_report_type, line, strlen (line), NULL);

  if (read == NULL)
    abort ();
}

static void
walk_damaged (Describer *describer, const uint8_t *data, size_t size)
{
  g_autofree char *damaged = g_memdup2 (clean->str, IMAGE_SIZE);

  for (; size >= 3; data += 3, size -= 3)
    damaged[data[0] << 8 | data[1]] = (char) data[2];

  Tree *before = ext4_tree_open (read_image, clean->str, NULL);
  Tree *after = ext4_tree_open (read_image, damaged, NULL);

  if (after != NULL)
    {
      walk_run (&(WalkJob){ NULL, TRUE, describer_get_whole (describer), .send = describer_take,
                            .data = describer },
                before, after);
      ext4_tree_count_unowned (after, before, (VmctlBytes){ "\1", 1 });
      ext4_tree_free (after);
    }
  ext4_tree_free (before);
}

static void
describe_as (Describer *describer, const char *path, VmctlBytes content)
{
  vmctl_autobuffer VmctlBuffer fields = { 0 };

  vmctl_fields_add (&fields, "path", path);
  if (content.size % 2 == 0)
    vmctl_fields_add_number (&fields, "before-mode", S_IFREG);
  vmctl_fields_add_number (&fields, "content", 1);
  vmctl_fields_add_number (&fields, "after-mode", S_IFREG);
  vmctl_fields_add_number (&fields, "after-size", (int64_t) content.size);
  describer_take (WALK_BEFORE, (VmctlBytes){ "", 0 }, describer);
  describer_take (WALK_AFTER, content, describer);
  describer_take (WALK_SOURCE, content, describer);
  describer_take (WALK_ENTRY, vmctl_buffer_bytes (&fields), describer);
}

int
LLVMFuzzerTestOneInput (const uint8_t *data, size_t size)
{
  static const char *const parsed[] = { WALK_FIRST "/status",
                                        WALK_FIRST "/info/a.list",
                                        "/etc/passwd",
                                        "/etc/group",
                                        "/usr/lib/node_modules/a/package.json",
                                        WALK_FIRST "/info/a.md5sums",
                                        DPKG_LOG,
                                        APT_LOG,
                                        "/lib/site-packages/a-1.dist-info/RECORD",
                                        "/__pycache__/a.pyc",
                                        "/etc/ssl/certs/ca-certificates.crt" };
  g_autoptr (VmctlReaderSetup) setup = vmctl_reader_setup_new ();
  Describer *describer = describer_new (setup, FALSE, check_report, NULL);

  if (clean == NULL)
    make_clean ();
  describe_as (describer, parsed[size / 2 % G_N_ELEMENTS (parsed)],
               (VmctlBytes){ (const char *) data, size });
  describer_take (WALK_ENTRY, (VmctlBytes){ (const char *) data, size }, describer);
  walk_damaged (describer, data, size);
  describer_free (describer);
  return 0;
}
