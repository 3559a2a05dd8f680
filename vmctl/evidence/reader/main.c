/* vmctl-disk: has an engine walk a session's disk, and describes or unpacks what that finds.
 * protocol.h has its usage. */
#include "base/fd.h"
#include "base/files.h"
#include "base/program.h"
#include "evidence/reader/reader.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>

#define MEMORY_LIMIT (1024u << 20)

/* The file that is being copied. */
typedef struct
{
  int fd;
  struct timespec time;
} Copy;

static void
reader_send (const VmctlReaderReport *report)
{
  g_autofree char *line = vmctl_value_print (&vmctl_reader_report_type, report);

  /* Escaping can make a patch six times as long, and the change must be reported all the same. */
  if (strlen (line) > READER_MAX_LINE && report->change != NULL && report->change->patch != NULL)
    {
      g_free ((char *) g_steal_pointer (&report->change->patch));
      reader_send (report);
    }
  else if (puts (line) < 0 || (report->kind >= VMCTL_READER_DONE && fflush (stdout) != 0))
    _exit (1);
}

void
reader_fail (VmctlReaderKind kind, const char *format, ...)
{
  va_list args;

  va_start (args, format);
  reader_send (&(VmctlReaderReport){ kind, .problem = g_strdup_vprintf (format, args) });
  va_end (args);
  _exit (1);
}

static void
on_abort (int number)
{
  static const char message[] = "it has reached its limit of memory, or met something impossible\n";

  _exit (write (STDERR_FILENO, message, sizeof message - 1) < 0 ? 2 : 1);
}

void
reader_limit_memory (void)
{
  setrlimit (RLIMIT_DATA, &(struct rlimit){ MEMORY_LIMIT, MEMORY_LIMIT });
  signal (SIGABRT, on_abort);
  signal (SIGTRAP, on_abort);
}

/* Like a copy from a running session, this leaves out owners, set-id bits and devices. */
static gboolean
unpack_entry (Copy *copy, VmctlBytes fields)
{
  g_autofree char *path = g_strconcat (READER_STAGE, vmctl_fields_get (fields, "path"), NULL);
  const char *target = vmctl_fields_get (fields, "after-target");
  mode_t mode = (mode_t) vmctl_fields_number (fields, "after-mode");

  if (S_ISDIR (mode))
    return mkdir (path, (mode & ACCESSPERMS) | S_IRWXU) == 0;
  if (S_ISLNK (mode))
    return target != NULL && symlink (target, path) == 0;
  if (!S_ISREG (mode))
    return TRUE;
  copy->time.tv_sec = vmctl_fields_number (fields, "after-mtime") / G_USEC_PER_SEC;
  copy->fd = open (path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, (mode & ACCESSPERMS) | S_IRUSR);
  return copy->fd >= 0 && ftruncate (copy->fd, vmctl_fields_number (fields, "after-size")) == 0;
}

static void
unpack (WalkRecord record, VmctlBytes payload, void *data)
{
  Copy *copy = data;
  off_t offset = 0;

  if (record == WALK_CHUNK && payload.size >= sizeof offset)
    {
      memcpy (&offset, payload.data, sizeof offset);
      if (lseek (copy->fd, offset, SEEK_SET) < 0
          || !vmctl_write_all (copy->fd, payload.data + sizeof offset,
                               payload.size - sizeof offset))
        reader_fail (VMCTL_READER_FAILED, "can't write the copy: %s", g_strerror (errno));
      return;
    }
  if (copy->fd >= 0)
    futimens (copy->fd, (struct timespec[]){ copy->time, copy->time });
  vmctl_close (&copy->fd);
  if (vmctl_fields_get (payload, "problem") != NULL)
    reader_fail (VMCTL_READER_FAILED, "%s", vmctl_fields_get (payload, "problem"));
  if (record == WALK_ENTRY && !unpack_entry (copy, payload))
    reader_fail (VMCTL_READER_FAILED, "can't write the copy: %s", g_strerror (errno));
}

static Part *
list_parts (const GPtrArray *described)
{
  Part *parts = g_new0 (Part, described->len + 1);
  Part *next = parts;

  VMCTL_FOREACH (VmctlDiskPart, part, described)
    *next++ = (Part){ part->prefix, part->target, (const char *const *) part->sources };
  return parts;
}

int
main (int argc, char **argv)
{
  g_autoptr (GString) text = vmctl_read_file (READER_SETUP, READER_MAX_LINE, NULL);
  g_autoptr (VmctlReaderSetup) setup =
      text != NULL ? vmctl_value_parse (&vmctl_reader_setup_type, text->str, text->len, NULL)
                   : NULL;

  if (argc != 4 || setup == NULL)
    return 2;

  gboolean patch = g_str_equal (argv[3], "patch");
  g_autoptr (GError) error = NULL;
  Describer *describer = describer_new (setup, patch, reader_send, &error);

  if (describer == NULL)
    reader_fail (VMCTL_READER_FAILED, "%s", error->message);

  Copy copy = { -1 };
  g_autofree Part *parts = list_parts (setup->parts);
  WalkJob job = { NULL,
                  patch,
                  describer_get_whole (describer),
                  .send = describer_take,
                  .data = describer,
                  .parts = parts };
  VmctlReaderReport done = { VMCTL_READER_DONE };

  if (strchr (argv[3], '/') != NULL)
    job = (WalkJob){ argv[3], .whole = job.whole, .send = unpack, .data = &copy, .parts = parts };
  if (vmctl_enum_parse (vmctl_engines, argv[1]) == VMCTL_ENGINE_EXT4)
    done.unowned_blocks = ext4_engine_run (job, argv[2]);
  else
    guestfs_engine_run (&job, argv[2]);
  reader_send (&done);
  describer_free (describer);
  return 0;
}
