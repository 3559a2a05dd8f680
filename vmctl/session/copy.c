/* Copies files into and out of a running session, as tar streams, and out of an ended one's disk.
 * A guest's stream is unpacked in a jail that holds one empty folder, which no guest can reach, and
 * only then put in place. */
#include "session/copy.h"

#include "base/error.h"
#include "base/fd.h"
#include "base/files.h"
#include "base/program.h"
#include "sandbox/jail.h"
#include "store/scratch.h"

#include <fcntl.h>

/* $1 is the destination and $2 the source's name. The stream holds "item". */
static const char receive_script[] =
    "set -e; to=$1; [ ! -d \"$to\" ] || to=$to/$2; stage=$(mktemp -d /var/tmp/vmctl-cp.XXXXXX); "
    "trap 'rm -rf \"$stage\"' EXIT; tar -x -C \"$stage\"; "
    "[ -z \"${VMCTL_OWNER-}\" ] || chown -hR \"$VMCTL_OWNER\" \"$stage\"; "
    "cp -a -T -- \"$stage/item\" \"$to\"";

/* A link that is named is followed; those inside a folder are copied as links. */
static const char send_script[] =
    "set -e; from=$(realpath -e -- \"$1\"); exec tar -c -S -C \"${from%/*}/\" -- \"./${from##*/}\"";

static VmctlLink *
run_in_guest (VmctlStore *store, const VmctlRecord *record, const char *const *argv,
              GCancellable *cancellable, GError **error)
{
  g_autoptr (GPtrArray) no_options = g_ptr_array_new ();

  return vmctl_link_exec (store, record,
                          &(VmctlRequest){ .options = no_options, .command = (GStrv) argv }, TRUE,
                          cancellable, error);
}

/* The guest's complaint comes first, since the host's end fails whenever the guest's does. */
static gboolean
finish (VmctlLink *link, VmctlJail *tar, GCancellable *cancellable, GError **error)
{
  g_auto (VmctlTranscript) complaints = { 0 };
  int status = 0;

  vmctl_close (&link->streams[STDIN_FILENO]);
  vmctl_close (&link->streams[STDOUT_FILENO]);
  while (vmctl_wait_readable (link->streams[STDERR_FILENO], VMCTL_NO_DEADLINE, cancellable, NULL)
         && vmctl_transcript_read (&complaints, link->streams[STDERR_FILENO]))
    ;
  if (!vmctl_link_wait (link, &status, cancellable, error))
    return FALSE;
  if (status == 0 || complaints.tail == NULL)
    return vmctl_jail_wait (tar, VMCTL_NO_DEADLINE, cancellable, error)
           && (status == 0 || vmctl_fail (error, FAILED, "the guest's tar failed"));
  g_set_error (error, G_IO_ERROR, G_IO_ERROR_FAILED, "the copy failed in the guest");
  vmctl_transcript_explain (&complaints, error);
  return FALSE;
}

/* Copying "folder/." merges the folder's content into the destination. */
static char *
name_of (const char *path)
{
  g_autofree char *name = g_path_get_basename (path);

  return g_str_equal (name, "..") || g_str_equal (name, "/") ? g_strdup (".")
                                                             : g_steal_pointer (&name);
}

gboolean
vmctl_copy_in (VmctlStore *store, const VmctlRecord *record, const char *source,
               const char *guest_path, GCancellable *cancellable, GError **error)
{
  g_autofree char *real = realpath (source, NULL);

  if (real == NULL)
    return vmctl_fail_errno (error, "can't read %s", source);

  g_autofree char *name = name_of (source);
  g_autoptr (VmctlLink) link =
      run_in_guest (store, record, VMCTL_ARGV ("sh", "-c", receive_script, "cp", guest_path, name),
                    cancellable, error);

  if (link == NULL)
    return FALSE;

  g_autoptr (VmctlJail) tar = vmctl_jail_new ("reading the files");
  g_autofree char *owner = g_strdup_printf ("--owner=:%d", VMCTL_JAIL_ID);
  g_autofree char *group = g_strdup_printf ("--group=:%d", VMCTL_JAIL_ID);

  vmctl_jail_add (tar, "--ro-bind", real, "/item", NULL);
  vmctl_jail_set_stdout (tar, link->streams[STDIN_FILENO]);
  return vmctl_jail_start (
             tar, VMCTL_ARGV ("/bin/tar", "-c", "-S", "--numeric-owner", owner, group, "item"),
             error)
         && finish (link, tar, cancellable, error);
}

/* A destination in the project can be changed by the guest meanwhile, so this too runs in a jail.
 * The jail holds the folder to merge into or, if there is none, the one to put the item in. */
static gboolean
put_in_place (const char *stage, const char *item, int folder, const char *name,
              GCancellable *cancellable, GError **error)
{
  g_autoptr (VmctlJail) cp = vmctl_jail_new ("writing the files");
  vmctl_autofd int existing = openat (folder, name, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
  g_autofree char *from = vmctl_path ("/stage", item);
  g_autofree char *to = vmctl_path ("/target", existing >= 0 ? "" : name);

  vmctl_jail_add (cp, "--ro-bind", stage, "/stage", NULL);
  vmctl_jail_bind_fd (cp, existing >= 0 ? existing : folder, "/target");
  return vmctl_jail_start (cp,
                           VMCTL_ARGV ("/bin/cp", "-RPT", "--remove-destination",
                                       "--preserve=timestamps,links", from, to),
                           error)
         && vmctl_jail_wait (cp, VMCTL_NO_DEADLINE, cancellable, error);
}

/* Gives the name of the file or folder that the guest sent. */
static char *
unpack (VmctlLink *link, const char *stage, GCancellable *cancellable, GError **error)
{
  g_autoptr (VmctlJail) tar = vmctl_jail_new ("unpacking the files");

  vmctl_jail_add (tar, "--bind", stage, "/stage", NULL);
  vmctl_jail_set_stdin (tar, link->streams[STDOUT_FILENO]);
  /* Not being root there, tar restores no owners, set-id bits or devices. */
  if (!vmctl_jail_start (tar, VMCTL_ARGV ("/bin/tar", "-x", "-C", "/stage"), error)
      || !finish (link, tar, cancellable, error))
    return NULL;

  g_auto (GStrv) names = vmctl_list_dir (stage, "");

  if (g_strv_length (names) != 1)
    return vmctl_fail_null (error, INVALID_DATA,
                            "the guest did not send the one file or folder that was asked for");
  return g_strdup (names[0]);
}

static char *
fetch (VmctlEvidence *evidence, const char *guest_path, const char *stage,
       GCancellable *cancellable, GError **error)
{
  if (evidence->record->state != VMCTL_SESSION_RUNNING)
    return vmctl_evidence_fetch (evidence, guest_path, FALSE, stage, cancellable, error)
               ? g_strdup ("item")
               : NULL;

  g_autoptr (VmctlLink) link =
      run_in_guest (evidence->store, evidence->record,
                    VMCTL_ARGV ("sh", "-c", send_script, "cp", guest_path), cancellable, error);

  return link != NULL ? unpack (link, stage, cancellable, error) : NULL;
}

gboolean
vmctl_copy_out (VmctlEvidence *evidence, const char *guest_path, const char *target,
                GCancellable *cancellable, GError **error)
{
  gboolean into_folder = g_file_test (target, G_FILE_TEST_IS_DIR);
  g_autofree char *name = name_of (into_folder ? guest_path : target);
  g_autofree char *folder_path = into_folder ? g_strdup (target) : g_path_get_dirname (target);
  vmctl_autofd int folder = open (folder_path, O_PATH | O_DIRECTORY | O_CLOEXEC);

  if (folder < 0)
    return vmctl_fail_errno (error, "can't write in %s", folder_path);

  g_autoptr (VmctlScratch) stage = vmctl_scratch_new (evidence->store, NULL, error);
  g_autofree char *item =
      stage != NULL ? fetch (evidence, guest_path, stage->path, cancellable, error) : NULL;

  return item != NULL && put_in_place (stage->path, item, folder, name, cancellable, error);
}
