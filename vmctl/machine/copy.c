/* Brings host files into a guest. */
#include "machine/copy.h"

#include "base/error.h"
#include "base/fd.h"
#include "base/files.h"
#include "base/program.h"
#include "sandbox/jail.h"

#include <sys/stat.h>

#define COPY_SECONDS 3600

/* How many files, of up to what size, are logged, so that a diff knows that vmctl wrote them. */
#define MAX_NOTED 3000
#define MAX_NOTED_SIZE (1 << 20)

/* In a first boot, cloud-init may not have made the user yet. */
static const char script[] =
    "until [ -n \"${VMCTL_OWNER-}\" ] || [ -e /etc/sudoers.d/vmctl ]; do sleep 0.2; done; "
    "owner=${VMCTL_OWNER-agent:agent}; case $1/ in " VMCTL_GUEST_HOME
    "/*) as=\"setpriv --reuid ${owner%:*} --regid ${owner#*:} --clear-groups\";; esac; "
    "$as mkdir -p \"$1\"; exec $as tar -x --no-same-owner --no-overwrite-dir -C \"$1\"";

static void
note_tree (VmctlMachine *machine, const char *source, const char *path, guint *room)
{
  struct stat status = { 0 };

  lstat (source, &status);

  g_autoptr (GString) content =
      S_ISREG (status.st_mode) ? vmctl_read_file (source, MAX_NOTED_SIZE, NULL) : NULL;
  g_auto (GStrv) names = S_ISDIR (status.st_mode) ? vmctl_list_dir (source, "") : NULL;

  if (content != NULL)
    {
      vmctl_machine_note_write (machine, path, content->str, (gssize) content->len, FALSE);
      --*room;
    }
  for (GStrv name = names; name != NULL && *name != NULL && *room > 0; name++)
    {
      g_autofree char *inner_source = vmctl_path (source, *name);
      g_autofree char *inner_path = vmctl_path (path, *name);

      note_tree (machine, inner_source, inner_path, room);
    }
}

static gboolean
copy_one (VmctlMachine *machine, const char *source, const char *path, GCancellable *cancellable,
          GError **error)
{
  g_autoptr (VmctlJail) tar = vmctl_jail_new ("reading it");
  g_autofree char *folder = g_path_get_dirname (path);
  g_autofree char *name = g_path_get_basename (path);
  g_autofree char *inside = vmctl_path ("/item", name);
  g_autofree char *member = vmctl_path (".", name);
  g_auto (VmctlTranscript) output = { 0 };
  vmctl_autofd int archive = -1;
  vmctl_autofd int tars_end = -1;

  if (!vmctl_pipe (&archive, &tars_end, error))
    return FALSE;
  vmctl_jail_add (tar, "--ro-bind", source, inside, NULL);
  vmctl_jail_set_stdout (tar, tars_end);
  vmctl_close (&tars_end);
  if (!vmctl_jail_start (tar, VMCTL_ARGV ("/bin/tar", "-c", "-S", "-C", "/item", member), error))
    return FALSE;

  VmctlCommand command = { VMCTL_ARGV ("sh", "-ec", script, "copy", folder), .as_root = TRUE,
                           .input = &archive };

  if (vmctl_channel_run (vmctl_machine_get_channel (machine), &command, &output,
                         vmctl_deadline (COPY_SECONDS), cancellable, error))
    return vmctl_jail_wait (tar, vmctl_deadline (COPY_SECONDS), cancellable, error);
  vmctl_transcript_explain (&output, error);
  return FALSE;
}

gboolean
vmctl_machine_copy_in (VmctlMachine *machine, const GPtrArray *copies, GCancellable *cancellable,
                       GError **error)
{
  guint room = MAX_NOTED;

  VMCTL_FOREACH (VmctlCopy, copy, copies)
    {
      if (!copy_one (machine, copy->from, copy->path, cancellable, error))
        {
          g_prefix_error (error, "can't copy %s: ", copy->from);
          return FALSE;
        }
      if (room > 0)
        note_tree (machine, copy->from, copy->path, &room);
    }
  return TRUE;
}
