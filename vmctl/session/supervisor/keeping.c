/* Joins the keeper on the host to `vmctl-guest keep`, for as long as the session runs. */
#include "session/supervisor/supervisor.h"

#include "agent/seed.h"
#include "base/error.h"
#include "base/fd.h"
#include "base/json.h"
#include "base/program.h"
#include "keep/kept.h"

#include <sys/socket.h>

#define RESTORE_SECONDS 300
#define LAST_SAVE_SECONDS 20

struct Keeping
{
  Supervisor *supervisor;
  VmctlJail *keeper;
  int control;
  int stream; /* The keeper's end. */
  GSource *watch;
  gboolean settled; /* It is ready, or has ended. */
  gboolean ended;
};

static gboolean
on_message (int fd, GIOCondition condition, gpointer data)
{
  Keeping *keeping = data;
  g_autoptr (VmctlMessage) message = vmctl_message_receive (fd, 0, NULL, NULL);

  keeping->ended = message == NULL;
  keeping->settled |= keeping->ended || vmctl_message_is (message, "ready");
  if (keeping->ended)
    return G_SOURCE_REMOVE;
  if (g_strcmp0 (vmctl_json_string (message->body, "action"), "failed") == 0)
    supervisor_warn (keeping->supervisor, "%s was not kept: %s",
                     vmctl_json_string (message->body, "path"),
                     vmctl_json_string (message->body, "reason"));
  if (g_strcmp0 (vmctl_json_string (message->body, "action"), "set aside") == 0)
    supervisor_warn (keeping->supervisor,
                     "another session changed %s first, so this one's version is kept beside it, "
                     "as %s, and no session gets it",
                     vmctl_json_string (message->body, "path"),
                     vmctl_json_string (message->body, "name"));
  if (vmctl_json_string (message->body, "path") != NULL)
    vmctl_log_write (keeping->supervisor->log, "keep", message->body);
  return G_SOURCE_CONTINUE;
}

/* The keeper finds out from its stream. */
static void
on_guest_done (int status, const GError *error, gpointer data)
{
}

gboolean
keeping_start (Supervisor *supervisor, JsonObject *request, GCancellable *cancellable,
               GError **error)
{
  JsonObject *rules = vmctl_json_object (request, "kept");
  VmctlCommand command = { VMCTL_ARGV (VMCTL_SEED_IN_GUEST "/vmctl-guest", "keep"),
                           .folder = VMCTL_GUEST_HOME, .as_root = TRUE };
  vmctl_autofd int control = -1;
  vmctl_autofd int stream = -1;

  if (rules == NULL)
    return TRUE;

  Keeping *keeping = supervisor->keeping =
      g_memdup2 (&(Keeping){ supervisor, .control = -1, .stream = -1 }, sizeof (Keeping));

  if (!vmctl_socket_pair (SOCK_SEQPACKET, &keeping->control, &control, error)
      || !vmctl_socket_pair (SOCK_STREAM, &keeping->stream, &stream, error)
      || !vmctl_message_send (keeping->control, rules, NULL, 0, error)
      || (keeping->keeper = vmctl_kept_start (
              supervisor->store, vmctl_json_string (request, "agent"), supervisor->folder,
              vmctl_json_bool (rules, "signs_in"), control, keeping->stream, error))
             == NULL)
    return FALSE;
  vmctl_close (&control);
  vmctl_channel_exec (supervisor->channel, &command,
                      (int[]){ vmctl_dup (stream), vmctl_dup (stream), -1 }, on_guest_done, NULL);
  vmctl_close (&stream);
  keeping->watch = vmctl_watch_fd (NULL, keeping->control, G_IO_IN, on_message, keeping);
  if (vmctl_run_until (NULL, &keeping->settled, vmctl_deadline (RESTORE_SECONDS), cancellable,
                       error)
      && (!keeping->ended || vmctl_jail_fail (keeping->keeper, error)))
    return TRUE;
  g_prefix_error (error, "can't restore the agent's kept files: ");
  vmctl_error_append (
      error, "--fresh leaves its conversations out, and `vmctl agent logout` forgets its login.");
  return FALSE;
}

void
keeping_finish (Supervisor *supervisor)
{
  g_autofree Keeping *keeping = g_steal_pointer (&supervisor->keeping);

  if (keeping == NULL)
    return;
  /* That has the guest look once more, and end. */
  shutdown (keeping->stream, SHUT_WR);
  if (keeping->settled && supervisor->failure == NULL
      && (keeping->ended
          || !vmctl_run_until (NULL, &keeping->ended, vmctl_deadline (LAST_SAVE_SECONDS), NULL,
                               NULL)))
    supervisor_warn (
        supervisor,
        "the guest did not hand in its kept files at the end, so their last changes may be lost");
  vmctl_clear_source (&keeping->watch);
  g_clear_pointer (&keeping->keeper, vmctl_jail_free);
  vmctl_close (&keeping->control);
  vmctl_close (&keeping->stream);
}
