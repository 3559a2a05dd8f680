/* VmctlProcess, the public wrapper of a link to a supervisor. */
#include "api/objects-private.h"

#include <sys/socket.h>

struct _VmctlProcess
{
  GObject parent;
  VmctlClient *client; /* Kept alive, since the link reports progress through it. */
  VmctlLink *link;
};

G_DEFINE_FINAL_TYPE (VmctlProcess, vmctl_process, G_TYPE_OBJECT)

static void
vmctl_process_finalize (GObject *object)
{
  g_clear_pointer (&VMCTL_PROCESS (object)->link, vmctl_link_free);
  g_clear_object (&VMCTL_PROCESS (object)->client);
  G_OBJECT_CLASS (vmctl_process_parent_class)->finalize (object);
}

static void
vmctl_process_class_init (VmctlProcessClass *class)
{
  G_OBJECT_CLASS (class)->finalize = vmctl_process_finalize;
}

static void
vmctl_process_init (VmctlProcess *process)
{
}

VmctlProcess *
vmctl_return_process (VmctlClient *client, VmctlLink *link, GError **error)
{
  vmctl_error_publish (error);
  if (link == NULL)
    return NULL;

  VmctlProcess *process = g_object_new (VMCTL_TYPE_PROCESS, NULL);

  process->client = g_object_ref (client);
  process->link = link;
  return process;
}

const char *
vmctl_process_get_session (VmctlProcess *process)
{
  return process->link->session;
}

int
vmctl_process_take_stream (VmctlProcess *process, int number)
{
  g_return_val_if_fail (number >= 0 && number <= 2, -1);

  return g_steal_fd (&process->link->streams[number]);
}

gboolean
vmctl_process_has_raw_terminal (VmctlProcess *process)
{
  return process->link->has_raw_terminal;
}

void
vmctl_process_signal (VmctlProcess *process, int number)
{
  vmctl_link_signal (process->link, number);
}

void
vmctl_process_resize (VmctlProcess *process, guint rows, guint columns)
{
  vmctl_link_resize (process->link, rows, columns);
}

void
vmctl_process_stop_session (VmctlProcess *process)
{
  vmctl_link_stop (process->link);
}

void
vmctl_process_hang_up (VmctlProcess *process)
{
  shutdown (process->link->socket, SHUT_RDWR);
}

gboolean
vmctl_process_wait (VmctlProcess *process, int *status, GCancellable *cancellable, GError **error)
{
  return vmctl_return (vmctl_link_wait (process->link, status, cancellable, error), error);
}
