/* vmctl-guest: opens the control channel, and hands each call to its function. */
#include "guest/guest.h"
#include "guest/inside.h"
#include "guest/sysfs.h"
#include "guest/trust/trust.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <unistd.h>

static const struct
{
  const char *op;
  bool (*run) (Call *call);
} calls[] = {
  { "exec", process_exec },
  { "signal", process_signal },
  { "resize", process_resize },
  { "identity", identity_make_unique },
  { "name", identity_set_name },
  { "rehearse", mounts_rehearse },
  { "cpus", hardware_add_cpus },
  { "memory", hardware_add_memory },
  { "expect-hardware", hardware_expect },
  { "mount", mounts_add_view },
  { "unmount", mounts_remove_view },
  { "share", mounts_bind_share },
  { "graft", mounts_graft },
  { "choose-user", inside_choose_user },
  { "freeze", disks_freeze },
  { "thaw", disks_thaw },
  { "power-off", disks_power_off },
  { "network", network_set_up },
  { "connect", network_connect },
  { "write", files_write_for_commands },
  { "nudge", files_nudge },
  { "lock", files_lock },
  { "cache", mounts_add_cache },
  { "clock", identity_set_clock },
  { "catch-up", identity_catch_up },
  { "scratch", confine_add_scratch },
  { "had-memory", limits_had_memory },
  { "forget", mounts_forget_share },
  { "feed", exec_feed_start },
  { "rehearse-feed", exec_feed_start },
};

bool
call_fail (Call *call, const char *format, ...)
{
  const char *reason = strerror (errno);
  char what[400];
  va_list args;

  va_start (args, format);
  vsnprintf (what, sizeof what, format, args);
  va_end (args);
  snprintf (call->error, sizeof call->error, "%s: %s", what, reason);
  return false;
}

static bool
run_call (Call *call)
{
  const char *op = vmctl_fields_get (call->fields, "op");

  for (size_t i = 0; op != NULL && i < sizeof calls / sizeof *calls; i++)
    if (strcmp (op, calls[i].op) == 0)
      return calls[i].run (call);
  errno = ENOSYS;
  return call_fail (call, "unknown call");
}

static void
on_message (const VmctlFrame *frame, void *guest)
{
  Call call = { .guest = guest, .id = frame->id, .fields = frame->payload };
  vmctl_autobuffer VmctlBuffer reply = { 0 };

  if (!run_call (&call))
    vmctl_fields_add (&reply, "error", call.error);
  if (call.id != 0 && !call.replies_later)
    vmctl_mux_send (call.guest->mux, VMCTL_FRAME_REPLY, call.id, vmctl_buffer_bytes (&reply));
}

static void
on_stream_done (uint32_t id, void *guest)
{
  process_reap (guest);
}

static int
watch_children (void)
{
  sigset_t signals;

  sigemptyset (&signals);
  sigaddset (&signals, SIGCHLD);
  sigprocmask (SIG_BLOCK, &signals, NULL);
  return signalfd (-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
}

static void
raise_descriptor_limit (void)
{
  struct rlimit limit;

  if (getrlimit (RLIMIT_NOFILE, &limit) == 0)
    setrlimit (RLIMIT_NOFILE, &(struct rlimit){ limit.rlim_max, limit.rlim_max });
}

static int
serve (void)
{
  Guest guest = { .udev = -1 };
  int port = open ("/dev/virtio-ports/" VMCTL_WIRE_PORT_NAME, O_RDWR | O_CLOEXEC);

  signal (SIGPIPE, SIG_IGN);
  raise_descriptor_limit ();
  trust_install ();
  if (port >= 0)
    guest.mux = vmctl_mux_new (port, VMCTL_WIRE_MAX_CALL,
                               (VmctlMuxHandlers){ on_message, on_stream_done, &guest });
  if (guest.mux == NULL)
    {
      perror ("vmctl-guest: can't open the control channel");
      return 1;
    }

  struct pollfd fds[] = {
    { .fd = vmctl_mux_get_fd (guest.mux), .events = POLLIN },
    { .fd = watch_children (), .events = POLLIN },
  };

  do
    {
      struct signalfd_siginfo child;

      poll (fds, 2, -1);
      if (fds[1].revents != 0 && read (fds[1].fd, &child, sizeof child) > 0)
        process_reap (&guest);
    }
  while (vmctl_mux_dispatch (guest.mux));

  fputs ("vmctl-guest: the control channel closed\n", stderr);
  return 1;
}

int
main (int argc, char **argv)
{
  trust_run_job (argv);
  if (argc > 1 && strcmp (argv[1], "keep") == 0)
    return inside_go_home () ? keep_main () : 1;
  return serve ();
}
