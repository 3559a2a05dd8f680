/* VmctlClient's calls about a session's display. */
#include "api/objects-private.h"

#include "base/error.h"
#include "base/fd.h"
#include "base/json.h"
#include "history/record.h"
#include "ipc/message.h"
#include "session/input.h"

#include <sys/mman.h>
#include <sys/socket.h>

static JsonObject *
find_with_display (VmctlClient *client, const char *session, GError **error)
{
  g_autoptr (JsonObject) record = vmctl_session_find (client->store, session, error);
  const char *name = vmctl_json_string (record, "name");

  if (record != NULL && !vmctl_json_bool (record, "display"))
    return vmctl_fail_null (
        error, NOT_SUPPORTED,
        "session %s has no desktop\nStart one that has: vmctl start desktop --detach", name);
  if (record != NULL && !vmctl_session_is_running (record))
    return vmctl_fail_null (
        error, NOT_CONNECTED,
        "session %s is not running\n`vmctl session report %s` has its screenshots.", name, name);
  return g_steal_pointer (&record);
}

GBytes *
vmctl_client_screenshot (VmctlClient *client, const char *session, GCancellable *cancellable,
                         GError **error)
{
  g_autoptr (JsonObject) record = find_with_display (client, session, error);
  g_autoptr (JsonObject) request = vmctl_json_new ("op", "screenshot");
  vmctl_autofd int file = memfd_create ("vmctl-screenshot", MFD_CLOEXEC);
  g_autoptr (VmctlLink) link =
      record != NULL ? vmctl_link_ask (client->store, record, request, file, cancellable, error)
                     : NULL;
  g_autoptr (GMappedFile) png =
      link != NULL ? g_mapped_file_new_from_fd (file, FALSE, error) : NULL;

  return png != NULL ? g_mapped_file_get_bytes (png) : NULL;
}

gboolean
vmctl_client_input (VmctlClient *client, const char *session, const char *const *words,
                    GCancellable *cancellable, GError **error)
{
  g_autoptr (GPtrArray) valid = vmctl_input_plan (words, error);
  g_autoptr (JsonObject) record = valid != NULL ? find_with_display (client, session, error) : NULL;

  return record != NULL && vmctl_input_send (client->store, record, words, cancellable, error);
}

int
vmctl_client_open_display (VmctlClient *client, const char *session, GError **error)
{
  g_autoptr (JsonObject) record = find_with_display (client, session, error);
  g_autofree char *dir =
      record != NULL ? vmctl_session_dir (client->store, vmctl_json_string (record, "id")) : NULL;

  return dir != NULL ? vmctl_open_socket (dir, VMCTL_SESSION_DISPLAY, SOCK_STREAM, FALSE, error)
                     : -1;
}
