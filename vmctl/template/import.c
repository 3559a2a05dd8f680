/* Has vmctl-import, in a jail, copy an image's files onto a disk like a built template's. With all
 * of them on one file system, none escapes the freeze or the diff. */
#include "template/import.h"

#include "base/crypto.h"
#include "base/error.h"
#include "base/fd.h"
#include "base/files.h"
#include "base/program.h"
#include "base/text.h"
#include "base/transcript.h"
#include "evidence/appliance.h"
#include "template/disk.h"
#include "template/importer/protocol.h"
#include "vm/accelerator.h"

#include <fcntl.h>
#include <sys/stat.h>

#define IMPORT_SECONDS (2L * 60 * 60)
#define MAX_PROBLEM 2000

/* Offsets in a qcow2 header. Its numbers are big-endian, so that the last byte of the version, the
 * encryption and the features holds all that matters here. */
#define QCOW2_MAGIC "QFI\xfb"
#define QCOW2_BACKING_FILE 8
#define QCOW2_VERSION 7
#define QCOW2_ENCRYPTION 35
#define QCOW2_FEATURES 79
#define QCOW2_DATA_FILE_BIT 4

#define CONVERT                                                                                    \
  "Make one plain file of it, if you trust it: qemu-img convert -O qcow2 IMAGE plain.qcow2"

typedef struct
{
  const VmctlProgress *progress;
  GString *problem;
} Listener;

static const char *
name_unfit_part (const guchar *header)
{
  static const guchar none[sizeof (guint64)];

  if (memcmp (header + QCOW2_BACKING_FILE, none, sizeof none) != 0)
    return "has a backing file";
  if (header[QCOW2_VERSION] >= 3 && (header[QCOW2_FEATURES] & QCOW2_DATA_FILE_BIT))
    return "has an outside data file";
  return header[QCOW2_ENCRYPTION] != 0 ? "is encrypted" : NULL;
}

/* This reads the header itself, since qemu-img would open the files that a hostile image names. */
const char *
vmctl_import_find_format (const char *image, GError **error)
{
  vmctl_autofd int fd = open (image, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  guchar header[QCOW2_FEATURES + 1] = { 0 };
  struct stat status;

  if (fd < 0 || fstat (fd, &status) < 0)
    {
      vmctl_set_errno_error (error, "can't open it");
      vmctl_error_append (error, "Give `vmctl template import` the path that the image has now.");
      return NULL;
    }
  if (!S_ISREG (status.st_mode) || read (fd, header, sizeof header) != sizeof header)
    return vmctl_fail_null (error, INVALID_DATA,
                            "it is not a disk image\nGive a qcow2 or raw file.");
  if (memcmp (header, QCOW2_MAGIC, strlen (QCOW2_MAGIC)) != 0)
    return "raw";

  const char *unfit = name_unfit_part (header);

  return unfit == NULL ? "qcow2" : vmctl_fail_null (error, NOT_SUPPORTED, "it %s\n" CONVERT, unfit);
}

static gboolean
make_empty_disk (const char *raw, gint64 size, GCancellable *cancellable, GError **error)
{
  g_autofree char *mke2fs = vmctl_find_program ("mke2fs", "e2fsprogs", error);

  return mke2fs != NULL && vmctl_write_file (raw, "", 0, error)
         && (truncate (raw, size) == 0 || vmctl_fail_errno (error, "can't make %s", raw))
         && vmctl_run (VMCTL_ARGV (mke2fs, raw, VMCTL_MKE2FS_OPTIONS), NULL, NULL, cancellable,
                       error);
}

/* Takes @path. */
static void
give_file (VmctlJail *jail, char *path)
{
  g_autofree char *owned = path;
  g_autofree char *name = g_path_get_basename (owned);
  g_autofree char *inside = vmctl_path (IMPORTER_IN, name);

  vmctl_jail_add (jail, "--ro-bind", owned, inside, NULL);
}

/* Each result is bound singly, so that the jail can leave no link in its place. */
static gboolean
furnish (VmctlJail *jail, const char *image, const char *raw, VmctlLayer *layer, GError **error)
{
  vmctl_jail_add (jail, "--ro-bind", image, IMPORTER_IMAGE, "--bind", raw, IMPORTER_DISK, "--size",
                  VMCTL_APPLIANCE_SCRATCH, "--tmpfs", "/tmp", NULL);
  give_file (jail, vmctl_helper_path ("vmctl-adoptroot"));
  give_file (jail, vmctl_helper_path ("vmctl-fitroot"));
  give_file (jail, vmctl_data_path ("cloud-init/vmctl.cfg"));
  give_file (jail, vmctl_data_path ("cloud-init/vmctl-guest.service"));
  for (const char *const *name = VMCTL_ARGV (VMCTL_TEMPLATE_FILES); *name != NULL; name++)
    {
      g_autofree char *path = vmctl_layer_file (layer, *name);
      g_autofree char *inside = vmctl_path (IMPORTER_OUT, *name);

      if (!vmctl_write_file (path, "", 0, error))
        return FALSE;
      vmctl_jail_add (jail, "--bind", path, inside, NULL);
    }
  return TRUE;
}

static void
take_line (const char *line, gpointer data)
{
  Listener *listener = data;
  g_autofree char *start = g_strndup (line + 1, MAX_PROBLEM);
  g_autofree char *text = vmctl_text_printable (start);

  if (line[0] == IMPORTER_STEP)
    vmctl_detail (listener->progress, -1, text);
  else if (line[0] == IMPORTER_PROBLEM && listener->problem->len < MAX_PROBLEM)
    g_string_append_printf (listener->problem, "%s\n", text);
}

static gboolean
run_importer (VmctlStore *store, VmctlJail *jail, const char *format, GCancellable *cancellable,
              GError **error)
{
  g_autoptr (GString) problem = g_string_new (NULL);
  Listener listener = { &store->progress, problem };
  g_auto (VmctlTranscript) transcript = { .on_line = take_line, .data = &listener };
  gint64 deadline = vmctl_deadline (IMPORT_SECONDS);
  vmctl_autofd int output = -1;
  int theirs = -1;

  if (!vmctl_pipe (&output, &theirs, error))
    return FALSE;
  vmctl_jail_set_stdout (jail, theirs);
  close (theirs);
  if (!vmctl_jail_start (jail, VMCTL_ARGV ("vmctl-import", format), error))
    return FALSE;
  do
    if (!vmctl_wait_readable (output, deadline, cancellable, error))
      return FALSE;
  while (vmctl_transcript_read (&transcript, output));
  return problem->len > 0 ? vmctl_fail (error, FAILED, "%s", g_strchomp (problem->str))
                          : vmctl_jail_wait (jail, deadline, cancellable, error);
}

gboolean
vmctl_import (VmctlStore *store, const char *image, VmctlLayer *layer, VmctlLayer *lender,
              GCancellable *cancellable, GError **error)
{
  const char *format = vmctl_import_find_format (image, error);
  g_autofree char *raw = vmctl_layer_file (layer, "disk.raw");
  g_autoptr (VmctlJail) jail = vmctl_jail_new ("libguestfs");
  gboolean kvm = g_strcmp0 (vmctl_accelerator_peek (store), "kvm") == 0;

  if (format == NULL || !vmctl_appliance_furnish (jail, store, lender, kvm, cancellable, error))
    return FALSE;
  vmctl_step (&store->progress, "Importing template '%s' (it takes a few minutes)",
              vmctl_layer_owner (layer));

  gboolean imported = (layer->made->image_digest = vmctl_digest_file (image, error)) != NULL
                      && make_empty_disk (raw, layer->made->disk_size, cancellable, error)
                      && furnish (jail, image, raw, layer, error)
                      && run_importer (store, jail, format, cancellable, error)
                      && vmctl_layer_take_raw_disk (layer, raw, cancellable, error);

  vmctl_step_done (&store->progress);
  return imported;
}
