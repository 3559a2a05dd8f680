/* Takes a warm VM through the motions of a session. */
#include "session/supervisor/rehearsal.h"

#include "base/fd.h"
#include "base/program.h"
#include "ipc/trust.h"
#include "project/layout.h"

#include <sys/socket.h>

#define STEP_SECONDS 120

/* An eval runs its code in such a sandbox. A guest need not have bubblewrap, so it may fail. */
#define SANDBOX "bwrap --unshare-all --new-session --ro-bind / / --proc /proc --dev /dev true; true"

static gboolean
on_feed (int fd, GIOCondition condition, gpointer data)
{
  gboolean *is_over = data;
  char block[4096];

  *is_over = read (fd, block, sizeof block) == 0;
  return !*is_over;
}

static void
rehearse_files (VmctlChannel *channel)
{
  vmctl_autobuffer VmctlBuffer fields = { 0 };

  vmctl_fields_add (&fields, "view", VMCTL_GUEST_VIEW);
  for (const char *const *path =
           VMCTL_ARGV ("/etc/hosts", "/etc/hostname", VMCTL_CA_BUNDLE, "/usr/lib/locale/.");
       *path != NULL; path++)
    vmctl_fields_add (&fields, "path", *path);
  vmctl_channel_queue (channel, "rehearse", &fields);
}

/* Adds no certificate, but the guest makes Java's store as it does at a start. */
static void
rehearse_trust (VmctlChannel *channel)
{
  vmctl_autobuffer VmctlBuffer fields = { 0 };

  vmctl_fields_add (&fields, "path", VMCTL_TRUST_FOLDER "/" VMCTL_TRUST_EXTRA);
  vmctl_fields_add (&fields, "content", "");
  vmctl_fields_add_number (&fields, "append", TRUE);
  vmctl_channel_queue (channel, "write", &fields);
}

static gboolean
rehearse_command (VmctlChannel *channel, const char *const *argv, GCancellable *cancellable,
                  GError **error)
{
  VmctlCommand command = { argv, VMCTL_ARGV ("TERM=xterm-256color"), VMCTL_GUEST_VIEW,
                           .in_vm = TRUE };
  g_auto (VmctlTranscript) output = { 0 };
  vmctl_autofd int feed = -1;
  int theirs = -1;

  if (!vmctl_socket_pair (SOCK_STREAM | SOCK_NONBLOCK, &feed, &theirs, error))
    return FALSE;
  vmctl_channel_open (channel, "rehearse-feed", 0, theirs);

  gboolean is_over = FALSE;
  GSource *watch = vmctl_watch_fd (NULL, feed, G_IO_IN, on_feed, &is_over);
  gboolean done =
      vmctl_channel_run (channel, &command, &output, vmctl_deadline (STEP_SECONDS), cancellable,
                         error)
      && shutdown (feed, SHUT_WR) == 0
      && vmctl_run_until (NULL, &is_over, vmctl_deadline (STEP_SECONDS), cancellable, error);

  vmctl_clear_source (&watch);
  return done;
}

gboolean
rehearse (VmctlMachine *machine, GCancellable *cancellable, GError **error)
{
  VmctlChannel *channel = vmctl_machine_get_channel (machine);

  /* Twice, since the guest runs other code once the first round has filled its caches. */
  for (int round = 0; round < 2; round++)
    {
      rehearse_files (channel);
      rehearse_trust (channel);
      if (!rehearse_command (channel,
                             round == 0 ? VMCTL_ARGV ("sh", "-c", SANDBOX) : VMCTL_ARGV ("true"),
                             cancellable, error))
        return FALSE;
      vmctl_machine_ran_out_of_memory (machine);
      vmctl_channel_queue (channel, "freeze", NULL);
      vmctl_channel_queue (channel, "thaw", NULL);
    }
  return vmctl_machine_settle (machine, cancellable, error);
}
