/* A session's screen: its socket for viewers, and the screenshots that are kept as evidence. */
#include "session/supervisor/supervisor.h"

#include "base/crypto.h"
#include "base/error.h"
#include "base/fd.h"
#include "base/files.h"
#include "base/json.h"
#include "base/program.h"
#include "base/units.h"
#include "evidence/screenshots.h"
#include "history/record.h"

#include <sys/socket.h>

#define SCREENSHOT_SECONDS 20
#define SCREENSHOT_BUDGET (128 * VMCTL_MIB)
#define LINK_SECONDS 120

struct Display
{
  int listener;
  GSource *watch;
  gboolean records;
  guint kept;
  gint64 room;
  char *last_digest;
};

static gboolean
on_viewer (int listener, GIOCondition condition, gpointer data)
{
  Supervisor *supervisor = data;
  vmctl_autofd int socket = accept4 (listener, NULL, NULL, SOCK_CLOEXEC);
  g_autoptr (JsonObject) entry = vmctl_json_new ("action", "view");

  if (socket >= 0 && vmctl_vm_add_viewer (vmctl_machine_get_vm (supervisor->machine), socket, NULL))
    vmctl_log_write (supervisor->log, "input", entry);
  return G_SOURCE_CONTINUE;
}

/* Only if the screen has changed. */
static void
keep (Supervisor *supervisor, GBytes *png)
{
  Display *display = supervisor->display;
  gsize size = 0;
  const char *bytes = g_bytes_get_data (png, &size);
  g_autofree char *digest = vmctl_digest (bytes, size);

  if (!display->records || g_strcmp0 (digest, display->last_digest) == 0)
    return;
  display->room -= (gint64) size;
  if (display->room < 0)
    {
      display->records = FALSE;
      vmctl_log_write_limit (supervisor->log, "screenshots", SCREENSHOT_BUDGET);
      supervisor_warn (supervisor,
                       "the screenshots reached their limit of %dM, and later ones were not kept",
                       (int) (SCREENSHOT_BUDGET / VMCTL_MIB));
      return;
    }

  g_autofree char *path = vmctl_screenshot_path (supervisor->dir, display->kept + 1);
  g_autoptr (JsonObject) entry = vmctl_json_new ("digest", digest);

  if (!vmctl_write_file (path, bytes, (gssize) size, NULL))
    return;
  json_object_set_int_member (entry, "number", ++display->kept);
  vmctl_log_write (supervisor->log, "screenshot", entry);
  g_free (display->last_digest);
  display->last_digest = g_steal_pointer (&digest);
}

gboolean
display_take_screenshot (Supervisor *supervisor, int output, GError **error)
{
  g_autoptr (GBytes) png =
      vmctl_vm_take_screenshot (vmctl_machine_get_vm (supervisor->machine), error);

  if (png == NULL)
    return FALSE;
  if (supervisor->display != NULL)
    keep (supervisor, png);
  return output < 0
         || vmctl_write_all (output, g_bytes_get_data (png, NULL), g_bytes_get_size (png))
         || vmctl_fail_errno (error, "can't pass the screenshot on");
}

static gboolean
on_due (gpointer data)
{
  Supervisor *supervisor = data;

  if (supervisor->reason == NULL && supervisor->display->records)
    display_take_screenshot (supervisor, -1, NULL);
  return supervisor->reason == NULL && supervisor->display->records;
}

/* A desktop without it still works. */
static void
show_project (Supervisor *supervisor, GCancellable *cancellable)
{
  VmctlCommand link = { VMCTL_ARGV ("ln", "-s", supervisor->folder,
                                    (VMCTL_GUEST_HOME "/Desktop/")) };
  g_auto (VmctlTranscript) output = { 0 };

  if (supervisor->folder != NULL)
    vmctl_channel_run (supervisor->channel, &link, &output, vmctl_deadline (LINK_SECONDS),
                       cancellable, NULL);
}

gboolean
display_start (Supervisor *supervisor, JsonObject *request, GCancellable *cancellable,
               GError **error)
{
  if (!vmctl_layer_has_display (supervisor->snapshot))
    return TRUE;

  Display *display = supervisor->display = g_new (Display, 1);

  *display =
      (Display){ vmctl_open_socket (supervisor->dir, VMCTL_SESSION_DISPLAY, SOCK_STREAM, TRUE,
                                    error),
                 .records = !vmctl_json_int (request, "no-record"), .room = SCREENSHOT_BUDGET };
  if (display->listener < 0)
    return FALSE;
  show_project (supervisor, cancellable);
  display->watch = vmctl_watch_fd (NULL, display->listener, G_IO_IN, on_viewer, supervisor);
  g_timeout_add_seconds (SCREENSHOT_SECONDS, on_due, supervisor);
  return TRUE;
}

void
display_finish (Supervisor *supervisor)
{
  Display *display = supervisor->display;

  if (display == NULL)
    return;

  g_autofree char *path = vmctl_path (supervisor->dir, VMCTL_SESSION_DISPLAY);

  unlink (path);
  vmctl_clear_source (&display->watch);
  vmctl_close (&display->listener);
  if (display->records && supervisor->failure == NULL)
    display_take_screenshot (supervisor, -1, NULL);
}
