/* vmctl-supervisor: takes one session through its phases. All that it knows comes over the owner's
 * socket, and none of it from its command line or environment. */
#include "base/fd.h"
#include "base/json.h"
#include "session/link.h"
#include "session/supervisor/supervisor.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>

/* In a thread, since starting up blocks. Nothing looks at @cancellable once the session runs. */
static gpointer
watch_owner (gpointer cancellable)
{
  struct pollfd owner = { .fd = VMCTL_SUPERVISOR_OWNER_FD, .events = POLLRDHUP };

  TEMP_FAILURE_RETRY (poll (&owner, 1, -1));
  g_cancellable_cancel (cancellable);
  return NULL;
}

static VmctlMessage *
await_bind (Supervisor *supervisor, GError **error)
{
  for (;;)
    {
      g_autoptr (VmctlMessage) message =
          vmctl_message_receive (VMCTL_SUPERVISOR_OWNER_FD, VMCTL_NO_DEADLINE, NULL, error);

      if (message == NULL || vmctl_message_is (message, "bind"))
        return g_steal_pointer (&message);
      if (vmctl_message_is (message, "publish"))
        network_publish (supervisor, message);
      else
        supervisor->capture = vmctl_message_steal_fd (message, 0);
    }
}

static gboolean
start (Supervisor *supervisor, GCancellable *cancellable, GError **error)
{
  g_autoptr (VmctlMessage) prepare =
      vmctl_message_receive (VMCTL_SUPERVISOR_OWNER_FD, VMCTL_NO_DEADLINE, NULL, error);

  if (prepare == NULL || !supervisor_prepare (supervisor, prepare->body, cancellable, error)
      || (vmctl_json_bool (prepare->body, "warm")
          && !supervisor_stay_warm (supervisor, cancellable, error)))
    return FALSE;

  g_autoptr (VmctlMessage) bind = await_bind (supervisor, error);

  return bind != NULL && supervisor_bind (supervisor, bind, cancellable, error);
}

int
main (void)
{
  Supervisor supervisor = {
    .lock = -1, .name_lock = -1, .listener = -1, .capture = -1, .status = VMCTL_EXIT_FAILURE
  };
  GCancellable *cancellable = g_cancellable_new ();
  g_autoptr (GError) error = NULL;

  signal (SIGPIPE, SIG_IGN);
  umask (077);
  vmctl_raise_descriptor_limit ();
  supervisor.warnings = json_array_new ();
  supervisor.trace = json_array_new ();
  network_init (&supervisor);
  fcntl (VMCTL_SUPERVISOR_OWNER_FD, F_SETFD, FD_CLOEXEC);
  g_thread_unref (g_thread_new ("owner", watch_owner, cancellable));

  if (start (&supervisor, cancellable, &error))
    {
      clients_add_owner (&supervisor, vmctl_dup (VMCTL_SUPERVISOR_OWNER_FD));
      supervisor_run (&supervisor);
    }
  else
    supervisor_end (&supervisor, g_cancellable_is_cancelled (cancellable) ? "stop" : "failure",
                    NULL);

  supervisor_finish (&supervisor);
  if (error != NULL)
    vmctl_message_send_error (VMCTL_SUPERVISOR_OWNER_FD, error);
  return error != NULL;
}
