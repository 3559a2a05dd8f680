/* VmctlClient's calls about a session's display. */
#include "api/objects-private.h"

#include "base/fd.h"
#include "history/record.h"
#include "ipc/message.h"
#include "session/input.h"

#include <sys/mman.h>
#include <sys/socket.h>

static VmctlRecord *
find_with_display (VmctlClient *client, const char *session, GError **error)
{
  g_autoptr (VmctlRecord) record = vmctl_session_find (client->store, session, error);
  const char *name = record != NULL ? record->start.settings.name : NULL;

  if (record != NULL && !record->start.display)
    return vmctl_fail_null (
        error, NOT_SUPPORTED,
        "session %s has no desktop\nStart one that has: vmctl start desktop --detach", name);
  if (record != NULL && record->state != VMCTL_SESSION_RUNNING)
    return vmctl_fail_null (
        error, NOT_CONNECTED,
        "session %s is not running\n`vmctl session report %s` has its screenshots.", name, name);
  return g_steal_pointer (&record);
}

GBytes *
vmctl_client_screenshot (VmctlClient *client, const char *session, GCancellable *cancellable,
                         GError **error)
{
  g_autoptr (VmctlRecord) record = find_with_display (client, session, error);
  VmctlOrder order = { VMCTL_ORDER_SCREENSHOT };
  vmctl_autofd int file = memfd_create ("vmctl-screenshot", MFD_CLOEXEC);
  g_autoptr (VmctlLink) link =
      record != NULL ? vmctl_link_ask (client->store, record, &order, file, cancellable, error)
                     : NULL;
  g_autoptr (GMappedFile) png =
      link != NULL ? g_mapped_file_new_from_fd (file, FALSE, error) : NULL;

  return vmctl_return (png != NULL, error) ? g_mapped_file_get_bytes (png) : NULL;
}

gboolean
vmctl_client_input (VmctlClient *client, const char *session, const char *const *words,
                    GCancellable *cancellable, GError **error)
{
  g_autoptr (GPtrArray) valid = vmctl_input_to_commands (words, error);
  g_autoptr (VmctlRecord) record =
      valid != NULL ? find_with_display (client, session, error) : NULL;

  return vmctl_return (
      record != NULL && vmctl_input_send (client->store, record, words, cancellable, error), error);
}

int
vmctl_client_open_display (VmctlClient *client, const char *session, GError **error)
{
  g_autoptr (VmctlRecord) record = find_with_display (client, session, error);

  return vmctl_return (record != NULL, error)
             ? vmctl_open_socket (record->dir, VMCTL_SESSION_DISPLAY, SOCK_STREAM, FALSE, error)
             : -1;
}
